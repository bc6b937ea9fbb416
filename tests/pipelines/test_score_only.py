"""Which columns a run has."""

import pyarrow.parquet as pq
import pytest

import vcray
from tests.pipelines.runs import expected_rows, mark, pictures, stored_rows
from tests.support.commands import call
from tests.support.pictures import png, write_files

pytestmark = pytest.mark.usefixtures("shared_ray")
PAPERS = {"regions", "distinct_regions", "complexity"}


def scores_in(run):
    return set(pq.read_table(run).column_names) & {*PAPERS, "perceived", "edge_density"}


@pytest.fixture
def images(tmp_path):
    return write_files(tmp_path / "in", pictures(3) | {"bad.png": b"bad"})


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ("", {*PAPERS, "perceived"}),
        ("--only perceived", {"perceived"}),
        ("--only distinct_regions", PAPERS),
        ("--only perceived --only edge_density", {"perceived", "edge_density"}),
    ],
)
def test_columns_that_were_not_computed_are_absent(images, tmp_path, options, columns):
    done = call("score", images, "-o", tmp_path / "run", *options.split())
    assert done.stdout.startswith("Scored 3 of 4 images")
    assert scores_in(tmp_path / "run") == columns
    rows = stored_rows(tmp_path / "run")
    whole = expected_rows(images, metric="edge_density")
    assert rows == [{name: row[name] for name in rows[0]} for row in whole]


@pytest.mark.parametrize(("first", "marked"), [("perceived", 7.0), ("distinct_regions", -1)])
def test_a_later_command_adds_the_others_and_only_never_drops_one(images, tmp_path, first, marked):
    vcray.score(images, run := tmp_path / "run", only=first)
    mark(run, first, marked)
    vcray.score(images, run)
    expected = [row if row["error"] else row | {first: marked} for row in expected_rows(images)]
    assert stored_rows(run) == expected

    write_files(images, {"new.png": png(9)})
    assert vcray.score(images, run, only=first).summary.kept == 3
    assert stored_rows(run) == [*expected, expected_rows(images)[-1]]
