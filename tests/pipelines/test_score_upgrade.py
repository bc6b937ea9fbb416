"""A score run in format 1 goes on as it began. `test_released_runs.py` has the real thing."""

import os

import numpy as np
import pyarrow.parquet as pq
import pytest

import vcray
from tests.pipelines.runs import (
    first_release_run,
    first_release_table,
    mark,
    pictures,
    record,
    stored_rows,
)
from tests.support.commands import call
from tests.support.pictures import encoded, photograph, png, write_files

pytestmark = pytest.mark.usefixtures("shared_ray")


def long_page(number):
    return encoded(np.vstack([photograph(number + screen) for screen in range(8)]))


def test_a_finished_run_is_left_byte_for_byte(tmp_path):
    images = write_files(tmp_path / "in", pictures(2))
    run = first_release_run(images, tmp_path / "run")
    before = {path: path.read_bytes() for path in run.iterdir()}
    assert "(2 by an earlier run)" in call("score", images, "-o", run).stdout
    assert {path: path.read_bytes() for path in run.iterdir()} == before


def test_new_rows_get_its_settings_and_it_gains_only_the_columns_that_are_asked_for(tmp_path):
    images = write_files(tmp_path / "in", pictures(2))
    run = first_release_run(images, tmp_path / "run")
    for number in (3, 4):  # The second time, its record is in today's format.
        write_files(images, {f"new{number}.png": png(number)})
        call("score", images, "-o", run)
        assert pq.read_table(run).drop_columns("digest") == first_release_table(images)
        assert (record(run)["format_version"], record(run)["settings"]["profiles"]) == (2, "ignore")
    assert pq.read_table(run)["digest"].is_valid().to_pylist() == [False, False, True, True]
    refusal = call("score", images, "-o", run, "--profiles", "convert", status=1).stderr
    assert "--profiles was ignore" in refusal

    call("score", images, "-o", run, "--metric", "perceived")
    assert pq.read_table(run).drop_columns(["grey", "digest"]) == first_release_table(
        images, metric="perceived"
    )
    assert pq.read_table(run)["grey"].to_pylist() == [False] * 4
    assert pq.read_table(run)["digest"].null_count == 0
    (images / "0000.png").unlink()
    assert vcray.score(images, run).table["away"].to_pylist() == [True, False, False, False]


def test_each_long_image_is_scored_again_once_even_if_it_is_away_or_fails_at_first(tmp_path):
    files = {f"page{n}.png": long_page(n) for n in range(3)} | {"photo.png": png()}
    images = write_files(tmp_path / "in", files)
    run = first_release_run(images, tmp_path / "run")
    expected = first_release_table(images)["regions"].to_pylist()
    mark(run, "regions", -1)
    away, failing = images / "page1.png", images / "page2.png"
    away.rename(tmp_path / away.name)
    time = failing.stat().st_mtime_ns

    def rerun(content):
        failing.write_bytes(content)
        os.utime(failing, ns=(0, time))
        summary = call("score", images, "-o", run).stdout
        return summary, [row["regions"] for row in stored_rows(run)]

    summary, regions = rerun(bytes(len(files[failing.name])))
    assert "Scored again, in pieces: 1 long image " in summary
    assert regions == [expected[0], -1, -1, -1]

    (tmp_path / away.name).rename(away)
    summary, regions = rerun(files[failing.name])
    assert "2 long images" in summary
    assert regions == [*expected[:3], -1]

    mark(run, "regions", -2)
    summary, regions = rerun(files[failing.name])
    assert "long" not in summary.partition("The table is in")[0]
    assert regions == [-2] * 4
