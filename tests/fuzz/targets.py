"""Each of vcray's parsers as a function of bytes, with inputs to start from.

A target may return, or raise a `VcrayError`. Anything else is a finding.
"""

import fnmatch
import io
import json
import math
import tarfile
import zipfile
from contextlib import suppress
from itertools import chain
from pathlib import Path

import openpyxl
import pyarrow as pa

from vcray.captions.hypernyms.masking import Masking
from vcray.captions.hypernyms.replace import hypernymize, word_by_word
from vcray.captions.settings import PredictSettings
from vcray.complexity.learned.head import Head, shipped_head
from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.datasets.captions.reading import read_captions
from vcray.datasets.captions.scores import read_scores, read_test_images
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.lists import links_in
from vcray.datasets.images.reading import read_images
from vcray.datasets.keys import Key, match
from vcray.datasets.settings_file import read_settings
from vcray.datasets.subsets.arrow import cut_descriptions
from vcray.datasets.subsets.card import Card
from vcray.datasets.subsets.metadata import cut_metadata, named_files, read_rows
from vcray.datasets.subsets.tar_blocks import END, TarBlocks
from vcray.errors import VcrayError
from vcray.importance.clip_art.objects import VOCABULARY
from vcray.pipelines.captions import predictions
from vcray.pipelines.select.annotations import filtered_annotations
from vcray.pipelines.select.names import free_names
from vcray.pipelines.select.settings import SelectSettings
from vcray.pipelines.study.settings import StudySettings
from vcray.storage.patterns import expand
from vcray.storage.record import RunRecord
from vcray.storage.stores import find, is_on_web, is_remote, locate

TARGETS = {}


def target(*seeds):
    def register(function):
        starts = [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds]
        TARGETS[function.__name__] = function, starts
        return function

    return register


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return str(path)


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def tarred(members, mode):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=mode) as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(member)
            archive.addfile(info, io.BytesIO(member))
    return content.getvalue()[:5120]


def workbook_parts():
    book = openpyxl.Workbook()
    for row in ["image_id", "complexity"], [139, 0.5], [285, 0.25]:
        book.active.append(row)
    book.save(content := io.BytesIO())
    with zipfile.ZipFile(content) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def check_scores(location):
    keys, scores = read_scores(location, "complexity")
    assert all(0 <= score.value <= 1 for score in scores)
    pa.array([key.image_id for key in keys], pa.int64())
    pa.array([score.distinct_regions for score in scores], pa.int32())


def check_captions(location):
    for image in read_captions(location):
        pa.array([image.key.image, *image.captions, *image.domains], pa.string())


@target(
    'image,distinct_regions,caption,label\na.jpg,12,"A dog, running",1\nb.jpg,3,A cat,0\n',
    "Title\r\n\r\nImage ID;complexity;caption\r\n139;0,5;A dog\r\n2,85E+02;25%;\r\n;;\r\n",
)
def tables(content, folder):
    location = saved(folder / "table.csv", content)
    for read in check_scores, check_captions, read_test_images:
        with suppress(VcrayError):
            read(location)
    predictions.read_captions(location, PredictSettings())


_PARTS, _SHEET = workbook_parts(), "xl/worksheets/sheet1.xml"


@target(_PARTS[_SHEET])
def workbooks(content, folder):
    check_scores(saved(folder / "table.xlsx", zipped(_PARTS | {_SHEET: content})))


_COCO = {
    "images": [{"id": 139, "file_name": "a.jpg"}, {"id": "0285", "file_name": None}],
    "annotations": [{"image_id": 139, "caption": "A café \U0001f600", "category_id": 1}],
    "categories": [{"id": 1, "supercategory": "animal"}],
}


@target(json.dumps(_COCO), zipped({"captions.json": json.dumps(_COCO)}, zipfile.ZIP_DEFLATED))
def coco(content, folder):
    if content.startswith(b"PK"):
        check_captions(saved(folder / "annotations.zip", content))
        return
    saved(folder / "instances.json", content)
    location = saved(folder / "captions.json", content)
    with suppress(VcrayError):
        check_captions(location)
    picked = pa.table({"image": ["a.jpg"], "image_id": [139]})
    assert json.loads(filtered_annotations(location, picked))["images"]


@target(
    "2\n0\t2\nhb1_19s.png\t3\t19\t-5\t188\t0\t1\nt_4s.png 7 4 43 173 2 0\n1 0\n"
    '|0\t0\tJenny kicks a beach ball.\n|[{"image_id": 1, "caption": "A hot dog."}]'
)
def abstract_scenes(content, folder):
    names = "Scenes_1.txt", "SimpleSentences/one.txt", "abstract48S.json"
    for name, part in zip(names, (content + b"||").split(b"|"), strict=False):
        saved(folder / name, part)
    data = AbstractScenes(folder)
    assert data.scenes.sizes.sum() == len(data.scenes.piece)
    assert all(map(math.isfinite, data.scenes.position().flat))
    assert data.sentences.scene.max() < len(data.scenes.sizes)
    for sentence in chain(data.sentences.text, *(scene.sentences for scene in data.described)):
        assert all(VOCABULARY.terms_of(sentence))


_MEMBERS = {"a.jpg": b"one" * 9, "é/b.png": b"two"}


@target(
    *(zipped(_MEMBERS, compression) for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)),
    tarred({"n.tar": tarred(_MEMBERS, "w")[:3072]}, "w"),
    *(tarred(_MEMBERS, mode) for mode in ("w", "w:gz")),
)
def archives(content, folder):
    """What vcray reads from a zip is what the standard library does, if that can read it."""
    is_zip = content.startswith(b"PK")
    location = saved(folder / ("images.zip" if is_zip else "images.tar"), content)
    for entry, image in read_images(Listing([location])):
        pa.array([entry.source, entry.image, entry.error], pa.string())
        pa.array([entry.size, entry.offset], pa.int64())
        expected = image
        if is_zip and isinstance(image, bytes):
            with suppress(Exception):
                expected = zipfile.ZipFile(location).read(entry.source.partition("!/")[2])
        assert image == expected


_KARPATHY = {"filename": "a.jpg", "cocoid": 9, "split": "test", "sentences": [{"raw": "A"}]}
_CAPTION_FILES = {
    "a.txt": 'a.jpg#0\tA dog runs .\r\nb.jpg#1\tA "cat"\n',
    "a.jsonl": '{"file_name": "a.jpg", "text": ["A dog"]}\n{"image_id": 9, "text": "A cat"}',
    "a.json": json.dumps({"images": [_KARPATHY]}),
}


@target(*_CAPTION_FILES.values())
def caption_files(content, folder):
    """Flickr's, JSON Lines and Karpathy's."""
    for name in _CAPTION_FILES:
        with suppress(VcrayError):
            check_captions(saved(folder / name, content))


@target('\ufeffa.jpg\r\n"b\\a.jpg"\n', "id;File Name\n1;a.jpg\n", '{"image": ["a.jpg", "b/a.jpg"]}')
def lists(content, folder):
    """Only what they say is checked: the paths may lead anywhere, and are not followed."""
    for name in "l.txt", "l.csv", "l.jsonl":
        with suppress(VcrayError):
            links = links_in(find(saved(folder / name, content)), is_list=True)
            pa.array(links.paths, pa.string())


@target(tarred(_MEMBERS, "w"), tarred({"é" * 60 + ".jpg": b"one", "b.txt": b"two"}, "w"))
def tar_blocks(content, folder):
    """Any files that are copied make a tar of the same files."""
    source, files = TarBlocks(io.BytesIO(content)), []
    with suppress(tarfile.ReadError):
        files += ((name, source.stored()) for name in source)
    copy = b"".join(stored for _, stored in files) + END
    assert list(TarBlocks(io.BytesIO(copy))) == [name for name, _ in files]


_SCORES = pa.table({"width": [7]})


@target(
    'file_name;text\r\n./a.jpg;"A ""dog"""\r\nb.jpg\r\n', '{"file_name": "a.jpg", "width": 1}\n'
)
def metadata(content, folder):
    def place(cells):
        return 0 if "a.jpg" in named_files("metadata", cells) else None

    for name in "metadata.csv", "metadata.jsonl":
        with suppress(VcrayError):
            cut = cut_metadata(content, name, place, _SCORES)
            assert not cut or all(
                7 in row.values() or "7" in row.values() for row in read_rows(cut, name)
            )


_CARD = {
    "configs": [{"config_name": "a", "data_dir": "d", "data_files": [{"split": "t", "path": "*"}]}],
    "dataset_info": [{"features": [{"name": "width", "dtype": "int64"}], "splits": []}],
}


@target("configs:\n- config_name: a\n  data_files: ['**/*.parquet']\n", json.dumps(_CARD))
def card(content, folder):
    whole = Card(b"---\n" + content + b"\n---\nText")
    whole.splits_of("d/1.parquet")
    assert whole.cut({"d/0.parquet": "d/1.parquet"}, _SCORES.schema).endswith(b"Text")


@target(json.dumps({"splits": ["a"], "_data_files": [{"filename": "1.arrow"}]}))
def saved_data_set(content, folder):
    names = "dataset_dict.json", "a/state.json", "a/dataset_info.json"
    assert "a/state.json" in cut_descriptions(names, lambda _: content, ["a/0.arrow"], "")


@target("https://me:secret@host:8080/a/s-{00..12}.tar?sig=secret", "gs://bucket/{a,b}/*.tar")
def addresses(content, folder):
    """Nothing is asked of any store."""
    if is_remote(text := content.decode(errors="ignore")):
        location = locate(text)
        assert not is_on_web(location) or "?" not in location
        assert locate(location) == location


@target(
    "score: {max-side: 320}\ntrain: &a\n  epochs: 2\n  learning_rate: 2e-5\ngrid:\n  <<: *a\n"
    "  level: [0, 1]\nimportance:\n  threshold: !!float 0.25\n  paper_size: yes\n",
    '{"split": {"seed": 3, "test_share": 0.2}}',
)
def settings(content, folder):
    chosen = StudySettings.of(**read_settings(saved(folder / "study.yaml", content)))
    assert StudySettings.of(**json.loads(json.dumps(chosen.as_recorded()))) == chosen


@target(
    shipped_head("clutter").model_copy(update={"fingerprints": ["0" * 16]}).to_bytes(),
    RunRecord(kind="score", settings={"max_side": 640}, inputs={"a": 1}).to_bytes(),
)
def records(content, folder):
    with suppress(VcrayError):
        head = Head.parse(content, "head.json")  # A score run stores a copy of it.
        assert Head.parse(head.to_bytes(), "head.json").digest == head.digest
    saved(folder / "_run.json", content)
    RunRecord.find(str(folder)).to_bytes()


_TREE = [Path(name) for name in ("a.jpg", "b/a.jpg", "b/c/d.png", "e/[f].png")]


def _matches(names, parts):
    if parts[:1] == ["**"]:
        return any(_matches(names[skip:], parts[1:]) for skip in range(len(names)))
    if not parts or not names:
        return not parts
    return fnmatch.fnmatchcase(names[0], parts[0]) and _matches(names[1:], parts[1:])


@target("12,5 %", "**/[a-c]/*.jp?", "COCO_val2014_000000000139.jpg\n139.0\nb\\A.JPG\nb/a.jpg")
def names(content, folder):
    """Shares, globs, image keys and the names of copies."""
    text = content.decode(errors="ignore").replace("\0", "")
    with suppress(VcrayError):
        assert 1 <= SelectSettings.of(top=text).ends_of(50)["top"] <= 50

    lines = text.split("\n")
    keys = [Key.of(line, "") for line in lines]
    assert all(at in places for at, places in enumerate(match(keys, keys, ("", ""))) if at == 0)
    copies = free_names([("", line) for line in lines], ["scores.csv"])
    assert len({name.casefold() for name in copies}) == len(lines)
    assert not {"", ".", ".."} & {part for name in copies for part in name.split("/")}

    parts = lines[0].split("/")
    if not {"", ".", "..", "[f].png"} & set(parts):
        if not (tree := folder / "tree").exists():
            for path in _TREE:
                saved(tree / path, b"")
        found = {file.location for file in expand(locate(tree / lines[0]))[1]}
        assert found == {str(tree / path) for path in _TREE if _matches(path.parts, parts)}


@target("An old man isn't eating \"hot dogs\" at Mr. O\u2019Neil's (café)... Two cats, too.")
def hypernyms(content, folder):
    caption = content.decode(errors="ignore")
    maskings = [Masking(), Masking(4), Masking(4, "wordnet")]
    masked = hypernymize(caption, maskings)
    assert masked[0] == caption
    for masking, whole in zip(maskings, masked, strict=True):
        words = word_by_word(caption, masking)
        assert len(words) == len(caption.split())
        assert " ".join(words).split() == whole.split()
