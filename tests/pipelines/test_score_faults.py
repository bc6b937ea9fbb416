"""Whatever goes wrong, little is lost, and the run ends with the table of an undisturbed one."""

import os
import signal
import time
from contextlib import suppress

import pyarrow.parquet as pq
import pytest

from tests.pipelines.runs import Watch, expected_rows, pictures, record, stored_rows
from tests.support.commands import call, run, started, wait_for
from tests.support.pictures import png, write_files

WORKERS, DELAY = 2, 0.1
# What two workers get through in ten seconds.
MOST_LOST = WORKERS * 10 / DELAY


def sources_so_far(folder):
    """Read as a user would in mid-run. Only the merge removes files."""
    sources = []
    for path in folder.glob("*.parquet"):
        with suppress(FileNotFoundError):
            sources += pq.read_table(path)["source"].to_pylist()
    return sources


@pytest.mark.parametrize(
    ("blow", "status"),
    [
        (lambda pid: os.killpg(pid, signal.SIGINT), 130),
        pytest.param(
            lambda pid: os.kill(pid, signal.SIGKILL), -signal.SIGKILL, marks=pytest.mark.long
        ),
    ],
    ids=["ctrl-c", "kill -9"],
)
def test_a_stopped_run_keeps_its_work_and_leaves_no_process(shared_ray, tmp_path, blow, status):
    images, output = write_files(tmp_path / "in", pictures(600)), tmp_path / "run"
    command, watch = ["score", images, "-o", output, "--workers", WORKERS], Watch(tmp_path, DELAY)
    with started(*command, env=watch.env) as running:
        while len(watch.pids()) < MOST_LOST + 40:
            sources = sources_so_far(output)
            assert len(sources) == len(set(sources))
            assert running.poll() is None
            time.sleep(0.3)
        assert len(running.family()) > WORKERS
        decoded = len(watch.pids())
        blow(running.pid)
        _, errors = running.communicate()
        wait_for(lambda: not running.family(), 30)
    assert running.returncode == status
    assert "Traceback" not in errors
    assert "a second" in errors
    assert not record(output)["finished"]
    kept = len(stored_rows(output))
    assert decoded - kept <= MOST_LOST

    shared_ray.watch.clear()
    call(*command)
    assert len(shared_ray.watch.pids()) == 600 - kept
    assert stored_rows(output) == expected_rows(images)


@pytest.mark.long
def test_a_killed_worker_costs_no_image_its_score(tmp_path):
    images, output = write_files(tmp_path / "in", pictures(120)), tmp_path / "run"
    watch = Watch(tmp_path, DELAY)
    with started("score", images, "-o", output, "--workers", WORKERS, env=watch.env) as running:
        wait_for(lambda: len(watch.pids()) > 10)
        os.kill(victim := watch.pids()[-1], signal.SIGKILL)
        _, errors = running.communicate()
    assert running.returncode == 0, errors
    assert str(victim) not in errors
    assert len(watch.pids()) > 120
    assert stored_rows(output) == expected_rows(images)


def test_an_image_that_crashes_its_worker_becomes_an_error_row(shared_ray, tmp_path):
    images = write_files(tmp_path / "in", pictures(30) | {"0013.png": png() + b"CRASH"})
    done = call("score", images, "-o", tmp_path / "run")
    rows, expected = stored_rows(tmp_path / "run"), expected_rows(images)
    assert rows.pop(13)["error"].startswith("crashed")
    assert rows == expected[:13] + expected[14:]
    assert "Failed: 1 crashed" in done.stdout
    assert ": crashed: its worker died" in done.stdout
    assert all("images" in line for line in done.stderr.splitlines()[1:])


@pytest.mark.long
@pytest.mark.parametrize("seconds", [20, None])
def test_a_run_outlives_an_s3_outage(bucket, relay, tmp_path, seconds):
    images = bucket.put_folder("in", write_files(tmp_path / "in", pictures(200)))
    command = ["score", images, "-o", f"{bucket.uri}/run", "--workers", WORKERS]
    watch = Watch(tmp_path, DELAY)
    with started(*command, env=watch.env) as running:
        wait_for(lambda: len(bucket.keys("run/part")) > 0)
        relay.fault = lambda: "hang up"
        time.sleep(seconds) if seconds else running.wait()
        relay.fault = lambda: None
        _, errors = running.communicate()
    if seconds:
        assert running.returncode == 0, errors
        assert len(watch.pids()) == 200
    else:
        assert running.returncode == 1
        assert "S3 did not answer" in errors
        assert "Traceback" not in errors
        assert "by an earlier run" in run(*command).stdout
    assert stored_rows(f"{bucket.uri}/run") == expected_rows(images)
