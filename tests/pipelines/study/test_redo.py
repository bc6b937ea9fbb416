"""What a study has made stays until its replacement is complete."""

import json
import os
import shutil
import signal
from functools import partial
from itertools import count

import pyarrow.parquet as pq
import pytest

import vcray
from tests.support.captions import record
from tests.support.study import small_settings
from vcray.errors import VcrayError
from vcray.pipelines.captions.model_folder import MODEL_FILES, model_files
from vcray.pipelines.study.folder import StudyFolder
from vcray.pipelines.study.settings import StudySettings
from vcray.storage.catalog import STAGES
from vcray.storage.output import Output
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import store_of

MODEL, FILES = "models/regression", ("config.json", "model.safetensors")


class Killed(BaseException):
    pass


def fit(output, overwrite, *, seed, written, stop=False):
    """In place of training: a model's files, each of which holds the seed."""
    settings = StudySettings.of(train={"seed": seed}).train
    folder = Output(output, "train", MODEL_FILES, settings, overwrite)
    folder.expect({}, {"data set": "the same"})
    if not folder.is_finished(*FILES):
        folder.begin()
        for name in (name for name in FILES if name not in folder.files):
            folder.write(name, bytes([seed]))
            written.append(name)
            if stop:
                raise KeyboardInterrupt
        folder.finish({}, {})
    return output


def study_with(root, seed, *, overwrite=False, is_complete=True, **options):
    folder, written = StudyFolder(root, StudySettings.of(train={"seed": seed}), overwrite), []
    folder.begin()
    stage = partial(fit, seed=seed, written=written, **options)
    place = folder.run_keeping_earlier(MODEL, stage, model_files, lambda _: is_complete)
    assert (place == f"{root}/{MODEL}") == is_complete
    folder.finish({}, {})
    return written


def seed_in(location):
    """That of a finished model, whose files must agree."""
    folder = RunFolder(location)
    seed = folder.finished_record().settings["seed"]
    assert [folder.read(name) for name in FILES] == [bytes([seed])] * 2
    return seed


def files_in(root):
    return sorted(file.location.removeprefix(root) for file in store_of(root).walk(root))


@pytest.fixture(params=["disk", "s3"])
def root(request, tmp_path):
    place = request.getfixturevalue("bucket").uri if request.param == "s3" else tmp_path
    study_with(root := f"{place}/a study+", 1)
    RunFolder(f"{root}/{MODEL}").write("notes.txt", b"mine")
    return root


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_interrupted_redo_leaves_the_earlier_model_and_then_goes_on(root, overwrite):
    before = files_in(root)
    RunFolder(f"{root}/{MODEL}").write("vocab.txt", b"of the earlier model alone")
    with pytest.raises(KeyboardInterrupt):
        study_with(root, 2, overwrite=overwrite, stop=True)
    assert seed_in(f"{root}/{MODEL}") == 1
    assert study_with(root, 2) == [FILES[1]]
    assert (seed_in(f"{root}/{MODEL}"), files_in(root)) == (2, before)


@pytest.mark.parametrize(("seed", "written"), [(1, []), (3, list(FILES))])
def test_a_redo_that_is_no_longer_wanted_is_dropped(root, seed, written):
    before = files_in(root)
    with pytest.raises(KeyboardInterrupt):
        study_with(root, 2, stop=True)
    assert study_with(root, seed) == written
    assert (seed_in(f"{root}/{MODEL}"), files_in(root)) == (seed, before)


def test_a_redo_that_ends_with_failures_replaces_nothing(root):
    study_with(root, 2, is_complete=False)
    assert seed_in(f"{root}/{MODEL}") == 1
    assert (study_with(root, 2), seed_in(f"{root}/{MODEL}")) == ([], 2)


@pytest.mark.parametrize(
    "root", ["disk", pytest.param("s3", marks=pytest.mark.long)], indirect=True
)
def test_a_kill_at_any_step_leaves_a_whole_model_and_never_a_mixed_one(root, monkeypatch):
    store, before = store_of(root), files_in(root)

    def until_killed(left, step, *arguments):
        if next(left, None) is None:
            raise Killed
        step(*arguments)

    for steps in count():
        left, seed = iter(range(steps)), steps + 2
        with monkeypatch.context() as patch:
            for name in ("write", "copy", "delete"):
                patch.setattr(store, name, partial(until_killed, left, getattr(store, name)))
            try:
                study_with(root, seed)
                break
            except Killed:
                pass
        try:
            assert seed_in(f"{root}/{MODEL}") in (seed - 1, seed)
        except VcrayError:
            assert seed_in(f"{root}/_redoing/regression") == seed
            assert study_with(root, seed) == []
        study_with(root, seed)
        assert (seed_in(f"{root}/{MODEL}"), files_in(root)) == (seed, before)
    assert steps > 10


def test_ctrl_c_waits_for_the_new_model_to_be_in_place(root, monkeypatch):
    store, copy = store_of(root), store_of(root).copy

    def interrupted(file, location):
        monkeypatch.setattr(store, "copy", copy)
        os.kill(os.getpid(), signal.SIGINT)
        copy(file, location)

    monkeypatch.setattr(store, "copy", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            study_with(root, 2)
    finally:
        signal.signal(signal.SIGINT, before)
    assert seed_in(f"{root}/{MODEL}") == 2


def test_a_study_ignores_colour_profiles_unless_told_otherwise():
    sections = [{}, {"score": {"max_side": 200}}, {"score": {"profiles": "convert"}}]
    chosen = [StudySettings.of(**each).score.profiles for each in sections]
    assert chosen == ["ignore", "ignore", "convert"]


def test_a_study_from_before_the_new_settings_is_still_finished(tmp_path):
    (folder := StudyFolder(str(tmp_path), StudySettings(), False)).begin()
    folder.finish({"coco": 1}, {})
    old = record(tmp_path) | {"format_version": 1}
    del old["settings"]["score"]["profiles"], old["settings"]["score"]["only"]
    (tmp_path / "_run.json").write_text(json.dumps(old))
    for settings in (None, StudySettings()):
        assert StudyFolder(str(tmp_path), settings, False).is_finished(["coco"])


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_a_real_study_outlives_a_moved_image_and_an_interrupted_redo(
    coco, encoder, tmp_path, monkeypatch, shared_ray
):
    copy, root = shutil.copytree(coco, tmp_path / "coco"), tmp_path / "root"
    settings = small_settings(encoder) | {"score": {"max_side": 64, "only": "distinct_regions"}}
    settings["train"]["epochs"] = 1
    settings["grid"] |= {"level": 0, "keep_weights": True}
    study = partial(vcray.study, copy, root, settings=settings, workers=1)

    def trained():
        files = (path for stage in STAGES[2:5] for path in (root / stage).rglob("*.*"))
        results = (path for path in files if "_tensorboard" not in path.parts)
        return {str(path.relative_to(root)): path.stat().st_mtime_ns for path in results}

    study()
    first, captions = trained(), pq.read_table(root / "dataset")
    min((copy / "train2017").iterdir()).rename(tmp_path / "moved.jpg")
    study()
    assert sum(pq.read_table(root / "scores")["away"].to_pylist()) == 1
    assert (trained(), pq.read_table(root / "dataset")) == (first, captions)

    def interrupt(*_):
        raise KeyboardInterrupt

    settings["split"] = {"seed": 1}
    for step, kept in (("train_on_ray.train_on_ray", ""), ("grid.on_ray.run_trials", "grid/")):
        with monkeypatch.context() as patch:
            patch.setattr(f"vcray.pipelines.captions.{step}", interrupt)
            with pytest.raises(KeyboardInterrupt):
                study()
        assert {name for name in first if trained().get(name) == first[name]} == {
            name for name in first if name.startswith(kept)
        }
        assert len(vcray.predict(root / MODEL, "a kite")) == 1
    result = study()
    assert result.models["regression"].model == str(root / MODEL)
    assert trained().keys() == first.keys()
    assert record(root / "grid")["digests"] == record(root / "dataset")["digests"]
    assert not (root / "_redoing").exists()
