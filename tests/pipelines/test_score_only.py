"""Which columns a run has."""

import shlex

import pyarrow.parquet as pq
import pytest

import vcray
from tests.pipelines.runs import expected_rows, mark, pictures, stored_rows
from tests.support.captions import write_csv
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


@pytest.mark.parametrize(
    ("has", "command", "lacks"),
    [
        ("perceived", "split run captions.csv -o dataset", "distinct_regions"),
        ("perceived", "query run 'SELECT s.regions FROM scores s'", "distinct_regions"),
        ("perceived", "select run --where 'complexity > 0' --metric perceived", "distinct_regions"),
        ("distinct_regions", "query run 'SELECT avg(perceived) FROM scores'", "perceived"),
        ("distinct_regions", "select run --metric perceived", "perceived"),
    ],
)
def test_a_command_that_lacks_a_column_names_the_way_to_add_it(tmp_path, has, command, lacks):
    images = write_files(tmp_path / "in", pictures(30))
    write_csv(
        tmp_path / "captions.csv", ["image", "caption"], [(n, "A thing") for n in pictures(30)]
    )
    vcray.score(images, tmp_path / "run", only=has)
    refusal = call(*shlex.split(command), cwd=tmp_path, status=2).stderr
    assert refusal.endswith(f"repeat its `vcray score` command with --metric {lacks}.\n")
    call("score", images, "-o", tmp_path / "run", "--only", has, "--metric", lacks)
    call(*shlex.split(command), cwd=tmp_path)
