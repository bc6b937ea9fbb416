import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vcray
from tests.support.pictures import png, write_files
from tests.support.ratings import write_rated
from tests.support.stored_runs import scored_run, store_run
from vcray.datasets.images.listing import Listing
from vcray.errors import UsageError
from vcray.pipelines.fetch import fetch_zips
from vcray.storage import nesting

WRITERS = {
    "five.parquet": lambda run, to: vcray.query(run, "FROM scores", to),
    "five.CSV": lambda run, to: vcray.query(run, "FROM scores", to, overwrite=True),
    "_five.parquet": lambda run, to: vcray.query(run, "FROM scores", to),
    "top.csv": lambda run, to: vcray.select(run, to, top=1),
    "top.txt": lambda run, to: vcray.select(run, to, top=1),
    "top": lambda run, to: vcray.select(run, to, top=1),
    "page.html": vcray.report,
    "figure.png": lambda run, to: vcray.show(png(), to),
    "scores": lambda run, to: vcray.score(run.parent / "photos", to),
    "dataset": lambda run, to: vcray.split(run, run.parent / "captions.csv", to),
    "head.json": lambda run, to: vcray.calibrate(run.parent / "rated", to, metric="clutter"),
    "coco": lambda run, to: fetch_zips([], str(to), overwrite=False),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    write_files(root / "photos", {f"{number}.png": png(number) for number in range(3)})
    write_rated(root / "rated", 2)
    return scored_run(root / "run", root / "photos")


@pytest.mark.parametrize("depth", ["", "exports/", "a/b/c/"])
@pytest.mark.parametrize("name", WRITERS)
def test_no_command_writes_into_a_run(run, name, depth):
    before = sorted(run.iterdir())
    with pytest.raises(UsageError, match=f"lies inside {run}, "):
        WRITERS[name](run, run / f"{depth}{name}")
    assert sorted(run.iterdir()) == before


@pytest.mark.parametrize("prefix", ["", "/deep/run"])
def test_no_command_writes_into_a_run_on_s3(run, bucket, prefix):
    bucket.put(key := f"{prefix}/_run.json".lstrip("/"), (run / "_run.json").read_bytes())
    for name, write in WRITERS.items():
        with pytest.raises(UsageError, match=f"lies inside {bucket.uri}{prefix}, "):
            write(run, f"{bucket.uri}{prefix}/exports/{name}")
    assert bucket.keys() == [key]


def test_a_run_is_known_through_a_link_and_with_a_damaged_record(run, tmp_path):
    (tmp_path / "link").symlink_to(run)
    write_files(tmp_path, {"damaged/_run.json": b"", "foreign/_run.json": b'{"kind": "job"}'})
    for folder in ("link", "damaged"):
        with pytest.raises(UsageError, match="lies inside"):
            vcray.select(run, tmp_path / folder / "top.csv")
    vcray.select(run, tmp_path / "foreign/top.csv")


def test_what_belongs_in_a_run_may_go_there(run, tmp_path):
    study = store_run(tmp_path / "study", "study", {})
    scores = scored_run(study / "scores", run.parent / "photos")
    vcray.report(scores)
    vcray.report(scores, study / "reports/scores.html")
    assert len(pq.read_table(scores)) == 3
    with pytest.raises(UsageError, match="lies inside"):
        vcray.query(study, "FROM scores", study / "scores.parquet")
    vcray.select(study, tmp_path / "stimuli")
    vcray.query(study, "FROM scores", tmp_path / "stimuli/all.parquet")


@pytest.mark.parametrize("at_once", [1, 2, 1000])
@pytest.mark.parametrize("where", ["disk", "s3"])
def test_a_selection_is_passed_over_unless_it_is_named(
    run, tmp_path, request, monkeypatch, where, at_once
):
    monkeypatch.setattr(nesting, "_FILES_AT_ONCE", at_once)
    vcray.select(run, tmp_path / "work/picked")
    vcray.select(run, tmp_path / "ends", top=1, bottom=1)
    own = ["a.png", "ends-too/0.png", "run/0.png", "work/z.png"]
    write_files(tmp_path, dict.fromkeys(own, png()))
    store_run(tmp_path / "run", "split", {"captions": pa.table({"caption": ["a"]})})
    root = (
        request.getfixturevalue("bucket").put_folder("in", tmp_path) if where == "s3" else tmp_path
    )

    def names(*inputs):
        return sorted(entry.image for entry in Listing(f"{root}/{name}" for name in inputs))

    assert names("") == names("**/*.png") == own
    assert names("work/picked") == ["0.png", "1.png", "2.png"]
    assert len(names("ends/top")) == 1
    assert len(names("", "ends")) == len(own) + 2
