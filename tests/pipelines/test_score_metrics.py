"""Runs with further metrics, and adding them to runs that exist."""

import os
import shutil
import signal
from contextlib import suppress
from itertools import chain, count, repeat

import duckdb
import pyarrow.parquet as pq
import pytest

import vcray
from tests.pipelines.runs import (
    Watch,
    expected_rows,
    first_release_run,
    first_release_table,
    mark,
    pictures,
    record,
    stored_rows,
    without,
    without_ray,
)
from tests.support.cluster import Cluster, needs_namespaces
from tests.support.commands import call, run, started, wait_for
from tests.support.pictures import png, write_files
from vcray.complexity.learned.head import shipped_head
from vcray.storage import local


def marked(rows, **values):
    return [row if row["error"] else row | values for row in rows]


@pytest.mark.long
def test_adding_a_metric_computes_it_alone_and_survives_a_kill(shared_ray, tmp_path):
    images = write_files(tmp_path / "in", pictures(100) | {"bad.png": b"bad"})
    output = first_release_run(images, tmp_path / "run")
    mark(output, "regions", -1)
    command = ["score", images, "-o", output, "--workers", 2, "--metric", "edge_density"]
    with started(*command, env=Watch(tmp_path, 1).env) as running:
        wait_for(lambda: list(output.glob("_completed-*")))
        os.kill(running.pid, signal.SIGKILL)
        wait_for(lambda: not running.family(), 30)
    before = marked(first_release_table(images).to_pylist(), regions=-1)
    assert [row | {"edge_density": None} for row in before if not row["error"]] == [
        row for row in without(stored_rows(output), "grey", "digest") if not row["error"]
    ]
    assert duckdb.sql(f"from '{output}/*.parquet'").shape == (101, 14)
    done = sum(len(pq.read_table(path)) for path in output.glob("_completed-*"))
    assert 0 < done < 100

    shared_ray.watch.clear()
    call(*command)
    assert len(shared_ray.watch.pids()) == 101 - done
    expected = first_release_table(images, metric="edge_density").to_pylist()
    assert without(stored_rows(output), "grey", "digest") == marked(expected, regions=-1)
    assert len(list(output.iterdir())) == 2
    assert "Ray" not in call("score", images, "-o", output).stderr
    assert record(output)["settings"]["metric"] == ["edge_density"]


def test_actors_add_perceived_while_new_images_get_every_metric(shared_ray, tmp_path):
    images, output = write_files(tmp_path / "in", pictures(9)), tmp_path / "run"
    head = tmp_path / "mine.json"
    head.write_bytes(shipped_head("clutter").model_copy(update={"bias": -9.0}).to_bytes())
    shared_ray.watch.clear()
    call("score", images, "-o", output, "--head", head, "--only", "edge_density")
    assert len(shared_ray.watch.pids()) == 9  # One decoding for all metrics.
    with pytest.raises(vcray.VcrayError, match="clutter had another --head"):
        vcray.score(images, output, metric="clutter")

    mark(output, "clutter", 7.0)
    write_files(images, {"new.png": png(30), "0008.png": png(31)})
    expected = expected_rows(images, metric="edge_density", head=[head, "dinov2"])
    head.unlink()  # The run has its own copy.
    done = call("score", images, "-o", output, "--head", "dinov2")
    assert stored_rows(output) == marked(expected[:8], clutter=7.0) + expected[8:]
    assert "\nperceived " in done.stdout
    assert "max_restarts" not in done.stderr


@pytest.mark.long
def test_an_image_that_crashes_an_actor_costs_no_other_its_score(tmp_path):
    images = write_files(tmp_path / "in", pictures(20) | {"0003.png": png() + b"CRASH"})
    run("score", images, "-o", tmp_path / "run", "--head", "dinov2", env=Watch(tmp_path).env)
    rows, expected = stored_rows(tmp_path / "run"), expected_rows(images, head="dinov2")
    assert rows.pop(3)["error"].startswith("crashed")
    assert rows == expected[:3] + expected[4:]


class StoppedError(Exception):
    pass


def test_a_stop_at_any_write_leaves_one_table_and_loses_no_score(tmp_path, monkeypatch):
    """The shards are scored in this process, so that its writes are all there are."""
    images = write_files(tmp_path / "in", pictures(6))
    original = first_release_run(images, tmp_path / "original")
    full = first_release_table(images, metric="edge_density").to_pylist()
    steps, published = iter(()), []

    def stopping(change):
        def changed(location, *content):
            if next(steps, True) is False:
                raise StoppedError
            change(location, *content)
            if content and "_completed" in location:
                published.append(len(pq.read_table(location)))

        return changed

    for name in ("write", "delete"):
        monkeypatch.setattr(local, name, stopping(getattr(local, name)))
    with without_ray():
        for stop in count():
            output = shutil.copytree(original, tmp_path / str(stop))
            steps, is_done = chain([True] * stop, repeat(False)), False
            published.clear()
            with suppress(StoppedError):
                is_done = bool(vcray.score(images, output, metric="edge_density"))
            assert len({pq.read_schema(path) for path in output.glob("*.parquet")}) == 1
            assert set(pq.read_table(output)["source"].to_pylist()) == {r["source"] for r in full}

            steps, done = iter(()), sum(published)
            assert vcray.score(images, output, metric="edge_density").summary.kept == done
            assert without(stored_rows(output), "grey", "digest") == full
            if is_done:
                break
    assert stop > 8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "beauty"}, "the metrics are clutter, .*edge_density"),
        ({"head": "nowhere.json"}, "There is no head at"),
        ({"head": __file__}, "is not a head"),
        ({"device": "tpu"}, "'auto', 'cpu' or 'gpu'"),
    ],
)
def test_a_wrong_metric_leaves_the_run_as_it_was(tmp_path, settings, message):
    images = write_files(tmp_path / "in", pictures(1))
    output = first_release_run(images, tmp_path / "run")
    with pytest.raises(vcray.VcrayError, match=message):
        vcray.score(images, output, **settings)
    assert record(output)["finished"]


def test_rows_are_printed_with_a_column_for_each_metric(tmp_path):
    write_files(tmp_path, {"a.png": png(), "b.png": b""})
    header, first, second = call("score", tmp_path, "--metric", "clutter").stdout.splitlines()
    assert header.split()[-3:] == ["complexity", "clutter", "image"]
    assert first.split()[-2] == f"{vcray.score_image(png(), metric='clutter').clutter:.3f}"
    assert second.split()[:7] == [*"------", "b.png"]


@pytest.mark.long
@needs_namespaces
def test_a_cluster_gives_a_gpu_only_when_asked_and_its_nodes_download_nothing(tmp_path):
    """The node that has a GPU in Ray's books has no CPU, and each node logs its own decodings."""
    images = write_files(tmp_path / "in", pictures(12))
    expected = expected_rows(images, head="dinov2")
    watches = {}
    with Cluster({"HF_HUB_OFFLINE": "1"}) as cluster:
        for device, has in [("auto", {"cpus": 1}), ("gpu", {"cpus": 0, "gpus": 1})]:
            (tmp_path / device).mkdir()
            watches[device] = Watch(tmp_path / device)
            cluster.add_node(**has, env=watches[device].env)
        for device, watch in watches.items():
            output = tmp_path / device / "run"
            options = ["--head", "dinov2", "--device", device]
            run("score", images, "-o", output, *options, env=cluster.env)
            assert stored_rows(output) == expected
            assert len(watch.pids()) == 12
