import re

import numpy as np
import pytest

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.errors import VcrayError
from vcray.importance.clip_art.objects import VOCABULARY

SCENES = """3
0\t2
hb1_19s.png\t3\t19\t-5\t188\t0\t1
t_4s.png\t7\t4\t43\t173\t2\t0
0\t0
1\t1
a_2s.png\t4\t2\t1\t2\t1\t0
"""
SENTENCES = "0\t0\tJenny kicks the ball.\n0\t1\t\n1\t0\tNothing is here. \n"


def data_set(folder, scenes=SCENES, sentences=SENTENCES, encoding="utf-8"):
    (folder / "SimpleSentences").mkdir(exist_ok=True)
    (folder / "Scenes_3.txt").write_bytes(scenes.encode(encoding))
    (folder / "SimpleSentences/one.txt").write_bytes(sentences.encode(encoding))
    return AbstractScenes(folder)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: "\n" + text.replace("\n", "\t\t\n \n\n"),
        lambda text: text.replace("\t", "  "),
    ],
    ids=["clean", "crlf", "cr", "bom", "blank lines", "spaces"],
)
def test_files_are_read_as_people_save_them(tmp_path, saved):
    data = data_set(tmp_path, saved(SCENES), saved(SENTENCES))
    scenes = data.scenes
    assert (scenes.classes.tolist(), scenes.sizes.tolist()) == ([0, 0, 1], [2, 0, 1])
    assert [VOCABULARY.names[kind] for kind in scenes.kind] == ["Jenny", "soccer ball", "dog"]
    assert (scenes.pose[0], scenes.expression[0]) == (3, 4)
    placed = np.column_stack([scenes.x, scenes.y, scenes.depth, scenes.flip])
    assert placed.tolist() == [[-5, 188, 0, 1], [43, 173, 2, 0], [1, 2, 1, 0]]
    assert data.sentences.scene.tolist() == [0, 1]
    assert data.sentences.text == ["Jenny kicks the ball.", "Nothing is here."]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("t_4s", "t_99s", "line 4: unknown clip art 't_99s.png'"),
        ("\t7\t4", "\t7\t5", "line 4: t_4s.png has category 7 and index 4"),
        ("\t43\t", "\tleft\t", "line 4: expected an object"),
        ("\t43\t", "\t", "line 4: expected an object"),
        ("\t43\t", "\tnan\t", "line 4: x and y"),
        ("173\t2\t0", "173\t3\t0", "line 4: depth"),
        ("173\t2\t0", "173\t2\t-1", "line 4: flip"),
        ("0\t2\n", "0\t3\n", "line 5: expected an object"),
        ("0\t2\n", "0\t1\n", "line 4: expected a scene's class"),
        ("0\t2\n", "\n\n0\t101\n", "line 4: a scene may have at most 100"),
        ("1\t1\n", "1\t2\n", "line 6: the file ends after 1"),
        ("3\n", "4\n", "line 1: the file has 3 scenes, not 4"),
        ("3\n", "", "line 1: expected the number of scenes"),
        (SCENES, "", "line 1: expected the number of scenes"),
    ],
)
def test_a_malformed_scene_names_its_file_and_line(tmp_path, old, new, message):
    with pytest.raises(VcrayError, match=re.escape(f"Scenes_3.txt, {message}")):
        _ = data_set(tmp_path, SCENES.replace(old, new, 1)).scenes


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("The dog runs.", "expected a scene's number"),
        ("2\tThe dog runs.", "expected a scene's number"),
        ("-1\t0\tThe dog runs.", "expected a scene's number"),
        ("3\t0\tThe dog runs.", "the scenes are numbered from 0 to 2"),
        ("2\t0\tA café.", "this is not UTF-8"),
    ],
)
def test_a_malformed_sentence_names_its_file_and_line(tmp_path, line, message):
    with pytest.raises(VcrayError, match=f"one.txt, line 5: {message}"):
        _ = data_set(tmp_path, sentences=f"{SENTENCES}\n{line}", encoding="cp1252").sentences


def test_damaged_clip_art_and_agreement_files_are_named(tmp_path):
    data = data_set(tmp_path)
    (tmp_path / "abstract48S.json").write_text('[{"image_id": "a"}]')
    (tmp_path / "Pngs").mkdir()
    (tmp_path / "Pngs/a_2s.png").write_text("<html>")
    with pytest.raises(VcrayError, match=r"abstract48S.json: \[0\] \['caption'\] Field required"):
        _ = data.described
    with pytest.raises(VcrayError, match=r"a_2s\.png cannot be read"):
        data.clip_art("a_2s.png")
    assert data.clip_art("a_1s.png") is None


def test_a_folder_must_have_one_file_of_scenes(tmp_path):
    with pytest.raises(VcrayError, match="has no Scenes"):
        AbstractScenes(tmp_path)
    data_set(tmp_path)
    (tmp_path / "Scenes_new.txt").write_text("0")
    with pytest.raises(VcrayError, match="has both"):
        AbstractScenes(tmp_path)
    assert len(AbstractScenes(tmp_path / "Scenes_3.txt").sentences.text) == 2
