"""What vcray 0.1.0 stored, made by its own code, is opened and extended by today's."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import vcray
from tests.pipelines.runs import record, stored_rows, without
from tests.support.captions import write_csv
from tests.support.commands import call, run
from tests.support.pictures import encoded, photograph, png, write_files, zipped
from tests.support.ratings import write_rated
from tests.support.release import unpack_release
from tests.support.study import small_settings, tiny_encoder

pytestmark = [pytest.mark.long, pytest.mark.timeout(3000)]

SCORE_RUNS = {"plain": {}, "learned": {"metric": "perceived", "head": "clutter.json"}}
STAGES = ["scores", "dataset", "models/regression", "models/classification", "grid", "importance"]
OTHER_RUNS = ["study", *(f"study/{stage}" for stage in STAGES), "predictions", "ranking"]


@pytest.fixture(scope="module")
def released(data, few_scenes, tmp_path_factory):
    root = tmp_path_factory.mktemp("released")
    unpack_release(root)

    coco = data / "coco-mini"
    (root / "coco").symlink_to(coco)
    (root / "scenes").symlink_to(few_scenes)
    page = encoded(np.vstack([photograph(screen) for screen in range(8)]))
    files = {"a.png": png(1), "bad.png": b"", "page.png": page, "z.zip": zipped({"b.png": png(2)})}
    write_files(root / "images", files)
    photographs = map(Path.read_bytes, sorted(coco.glob("*/*.jpg")))
    write_files(root / "later", {"new.jpg": next(p for p in photographs if b"Adobe RGB" in p)})
    write_rated(root / "rated", 40)
    write_csv(root / "captions.csv", ["caption"], [["A crowded market"], ["A kite"]])
    settings = small_settings(tiny_encoder(root / "encoder", coco))
    (root / "settings.json").write_text(json.dumps(settings))
    (root / "runs.json").write_text(json.dumps(SCORE_RUNS))

    script = Path(__file__).with_name("make_runs.py")
    run(script, command=[sys.executable], cwd=root, env={"PYTHONPATH": str(root)})
    shutil.rmtree(root / "vcray")
    return root


@pytest.fixture(autouse=True)
def _beside_the_runs(released, request, monkeypatch):
    request.getfixturevalue("shared_ray")  # Only now that the release has ended its own Ray.
    monkeypatch.chdir(released)


def contents(*folders):
    files = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files}


def later_scores(name):
    """Of an image with a colour profile, as the release gives them."""
    (row,) = json.loads(Path("later.json").read_text())[name]
    wanted = row.keys() & {"regions", "distinct_regions", "clutter", "perceived"}
    return {column: pytest.approx(row[column], abs=2e-3) for column in wanted}


@pytest.mark.parametrize("name", [*SCORE_RUNS, *OTHER_RUNS])
def test_every_run_is_queried_and_reported_and_stays_as_it_is(name, tmp_path):
    before = contents(name)
    assert record(name)["format_version"] == 1
    for path in Path(name).glob("*.parquet"):
        table = "scores" if record(name)["kind"] == "score" else path.stem
        assert vcray.query(name, f'FROM "{table}"').to_pylist() == pq.read_table(path).to_pylist()
    assert len(vcray.query(name))
    call("report", name, "-o", tmp_path / "page.html")
    assert "Changed since" not in (tmp_path / "page.html").read_text()
    assert contents(name) == before


@pytest.mark.parametrize("name", SCORE_RUNS)
def test_a_score_run_goes_on_with_its_own_settings_metrics_and_heads(name, tmp_path):
    folder, before = shutil.copytree(name, tmp_path / name), stored_rows(name)
    assert vcray.score("images", folder, **SCORE_RUNS[name]).summary.long_images == 1
    rows = without(stored_rows(folder), "digest")
    assert [new["image"] for new, old in zip(rows, before, strict=True) if new != old] == [
        "page.png"
    ]

    assert vcray.score(["images", "later"], folder).summary.long_images == 0
    *earlier, new = without(stored_rows(folder), "digest")
    assert earlier == rows
    assert new.keys() == before[0].keys()
    assert new == new | later_scores(name)
    assert vcray.score_image("later/new.jpg").regions != new["regions"]

    added = vcray.score(["images", "later"], folder, metric="edge_density").table
    assert added.select(list(new)).to_pylist() == [*rows, new]
    assert len(vcray.select(folder, top=2).table) == 2


def test_a_head_goes_on_with_its_network():
    (row,) = vcray.score("later", head="perceived.json", profiles="ignore").table.to_pylist()
    assert row == row | later_scores("head")


def test_a_model_and_an_importance_run_give_what_they_gave():
    now = vcray.predict("study/models/regression", input="captions.csv")["prediction"].to_pylist()
    assert now == pytest.approx([row["prediction"] for row in stored_rows("predictions")], abs=1e-3)
    assert vcray.rank_scenes("scenes", "study/importance").to_pylist() == stored_rows("ranking")


def test_a_finished_study_has_nothing_redone_and_its_grid_can_grow(tmp_path):
    study = shutil.copytree("study", tmp_path / "study")
    stages = [study / stage for stage in STAGES]
    before = contents(*stages)
    vcray.study("coco", study, settings="settings.json", scenes="scenes")
    vcray.study("coco", study)
    assert contents(*stages) == before

    settings = record(study / "grid")["settings"] | {"level": [2]}
    results = pq.read_table(study / "grid/results.parquet").to_pylist()
    vcray.grid(study / "dataset", study / "grid", **settings)
    grown = pq.read_table(study / "grid/results.parquet").to_pylist()
    assert [row for row in grown if row["level"] != 2] == results != grown
