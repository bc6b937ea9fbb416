"""A study on this machine: its checks, and what a rerun redoes."""

import json
from functools import partial

import pytest

import vcray
from tests.support.captions import record, write_tables
from tests.support.commands import call, run
from tests.support.pictures import write_files
from tests.support.study import small_settings
from vcray.errors import DifferentRunError, SupersededError
from vcray.pipelines.captions.split import split_run
from vcray.pipelines.study.folder import StudyFolder
from vcray.pipelines.study.settings import StudySettings
from vcray.storage.catalog import STAGES


def begun(root, overwrite=False, **sections):
    folder = StudyFolder(str(root), StudySettings.of(**sections), overwrite)
    folder.begin()
    return folder


def split_in(folder, tables):
    folder.run("dataset", partial(split_run, *tables, test=None, settings=folder.settings.split))


def test_a_study_redoes_its_own_stage_but_not_one_that_another_command_made(tmp_path):
    tables, root = write_tables(tmp_path, 40), tmp_path / "root"
    vcray.split(*tables, root / "dataset", seed=1)
    split_in(begun(root, split={"seed": 1}), tables)
    with pytest.raises(DifferentRunError, match="--seed was 1"):
        split_in(begun(root), tables)
    split_in(begun(root, overwrite=True), tables)
    split_in(begun(root, split={"seed": 2}), tables)
    assert record(root / "dataset")["settings"]["seed"] == 2


def test_a_study_does_not_redo_a_stage_that_another_command_has_replaced(tmp_path):
    tables, root = write_tables(tmp_path, 40), tmp_path / "root"
    split_in(first := begun(root), tables)
    first.finish({}, {})
    split_in(second := begun(root, split={"seed": 1}), tables)
    second.finish({}, {})
    vcray.split(*tables, root / "dataset", seed=7, overwrite=True)
    as_it_was = partial(StudyFolder, settings=None, overwrite=False)
    for study in (as_it_was, begun, as_it_was):
        with pytest.raises(DifferentRunError, match="--seed was 7"):
            split_in(study(str(root)), tables)
    assert record(root / "dataset")["settings"]["seed"] == 7


def test_a_stage_stays_a_studys_own_if_it_is_killed_after_redoing_it_for_new_data(tmp_path):
    root = tmp_path / "root"
    split_in(first := begun(root), write_tables(tmp_path, 40))
    first.finish({}, {})
    for images in (50, 60):
        split_in(StudyFolder(str(root), None, overwrite=False), write_tables(tmp_path, images))
    assert record(root / "dataset")["counts"]["images"] == 60
    assert not record(root)["finished"]


def test_a_study_keeps_its_settings_until_it_is_given_others(tmp_path):
    first = begun(tmp_path, train={"epochs": 3}).settings
    assert StudyFolder(str(tmp_path), None, overwrite=False).settings == first
    assert StudyFolder(str(tmp_path), None, overwrite=True).settings == StudySettings()


def test_a_study_is_finished_only_for_its_own_inputs_and_settings(tmp_path):
    begun(tmp_path, train={"epochs": 3}).finish({"coco": 1}, {})
    assert StudyFolder(str(tmp_path), None, overwrite=False).is_finished(["coco"])
    assert not StudyFolder(str(tmp_path), None, overwrite=False).is_finished(["coco", "scenes"])
    assert not StudyFolder(str(tmp_path), StudySettings(), overwrite=False).is_finished(["coco"])


def test_an_earlier_study_stops_at_its_next_stage(tmp_path):
    tables, root = write_tables(tmp_path, 40), tmp_path / "root"
    earlier, later = begun(root), begun(root)
    with pytest.raises(SupersededError):
        split_in(earlier, tables)
    split_in(later, tables)


def test_a_folder_with_other_files_is_refused(tmp_path):
    root = write_files(tmp_path / "root", {"notes.txt": b"mine"})
    assert "notes.txt" in call("study", tmp_path, "-o", root, "--overwrite", status=1).stderr
    assert [path.name for path in root.iterdir()] == ["notes.txt"]


def test_all_that_is_missing_is_named_at_once(coco, tmp_path):
    settings = {"train": {"base_model": "./no-model"}, "grid": {"domain": ["fod"]}}
    settings["split"] = {"target": "clutter"}
    (file := tmp_path / "study.yaml").write_text(json.dumps(settings))
    options = ["--settings", file, "--scenes", tmp_path, "--address", "http://127.0.0.1:8265"]
    env = {"NLTK_DATA": str(tmp_path), "HOME": str(tmp_path)}
    errors = run("study", coco, "-o", file / "root", *options, env=env, status=1).stderr
    causes = ["'fod'", "Scenes_", "Cannot write", "clutter", "tagger", "wordnet", "no-model"]
    causes.append("HOST:PORT")
    found = errors.partition("The study cannot start:\n")[2].splitlines()
    assert all(cause in line for cause, line in zip(causes, found, strict=True)), errors


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_a_changed_setting_redoes_only_what_it_affects(coco, encoder, few_scenes, tmp_path):
    root, settings = tmp_path / "root", small_settings(encoder)

    def written_by_a_study_with(**changes):
        before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
        vcray.study(coco, root, settings=settings | changes, scenes=few_scenes, workers=1)
        assert record(root)["finished"]
        files = [root / stage / "_run.json" for stage in STAGES] + [*root.glob("reports/*.html")]
        changed = [path for path in files if before.get(path) != path.stat().st_mtime_ns]
        return {path.name if path.suffix == ".html" else path.parent.name for path in changed}

    def with_pages(*stages):
        return {*stages, *(f"{stage}.html" for stage in stages)}

    of_coco = with_pages("scores", "dataset", "regression", "classification", "grid")
    assert written_by_a_study_with() == of_coco | with_pages("importance", "coco_importance")
    assert written_by_a_study_with() == set()
    (root / "reports/grid.html").unlink()
    assert written_by_a_study_with() == {"grid.html"}
    settings["grid"] |= {"epochs": 1, "level": 0}
    assert written_by_a_study_with() == with_pages("grid")
    assert written_by_a_study_with(score={"max_side": 200}) == of_coco | {"coco_importance.html"}
    assert record(root / "grid")["digests"].items() <= record(root / "dataset")["digests"].items()
