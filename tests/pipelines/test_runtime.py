"""Where Ray runs: privately in this process, or on a cluster."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.pipelines.runs import Watch, expected_rows, pictures, stored_rows
from tests.support.cluster import Cluster, needs_namespaces
from tests.support.commands import VCRAY, call, run, started
from tests.support.pictures import png, tarred, write_files, zipped
from tests.support.s3 import free_ports


@needs_namespaces
def test_embedded_ray_is_private_quiet_and_tidy(tmp_path):
    images, home = write_files(tmp_path / "in", pictures(100)), tmp_path / "home"
    home.mkdir()
    watcher = ["unshare", "--net", sys.executable, Path(__file__).with_name("watch_network.py")]
    # Without the safeguards of the test environment: vcray must bring its own.
    bare = ["env", "-u", "RAY_USAGE_STATS_ENABLED", "-u", "AWS_EC2_METADATA_DISABLED"]
    env = {"HOME": str(home), **Watch(tmp_path, delay=0.05).env}
    with started(
        "score", images, "-o", tmp_path / "run", command=[*watcher, *bare, *VCRAY], env=env
    ) as running:
        output, errors = running.communicate()
        assert running.family() == []
    assert running.returncode == 0, errors
    report = json.loads(output)
    assert {address.removeprefix("::ffff:") for address in report["listening"]} == {"127.0.0.1"}
    assert (report["packets"], report["probe"]) == (0, 1)
    ours = r"Starting Ray for 100 images|\d+ of 100 images(, [\d.]+ a second, [\d:]+ left)?"
    assert all(re.fullmatch(ours, line) for line in errors.splitlines()), errors
    assert list(home.iterdir()) == []


def test_a_command_joins_the_ray_that_is_named_and_leaves_it_running(shared_ray, tmp_path):
    images = write_files(tmp_path / "in", pictures(3))
    done = run("score", images, "-o", tmp_path / "joined", env=shared_ray.env)
    assert f"Connecting to Ray at {shared_ray.env['RAY_ADDRESS']}" in done.stderr
    assert "Using Ray" in call("score", images, "-o", tmp_path / "after").stderr
    assert stored_rows(tmp_path / "joined") == stored_rows(tmp_path / "after")
    assert stored_rows(tmp_path / "joined") == expected_rows(images)


@pytest.mark.long
@needs_namespaces
def test_a_cluster_takes_s3_and_shared_disks_and_refuses_others(bucket, s3_server, relay, tmp_path):
    files = {"z.zip": zipped(pictures(3)), "t.tar": tarred(pictures(3)), "bad.png": b""}
    private = write_files(tmp_path / "private/in", files | pictures(20)).parent
    shared = write_files(tmp_path / "shared", files | pictures(20))
    inputs = [shared, bucket.put("a.png", png()), bucket.put_folder("in", shared)]
    with Cluster(s3_server.environment, hidden=[private]) as cluster:
        cluster.add_node(cpus=2)
        # The node reads S3 directly and the driver through the relay, which sees who reads a tar.
        env = cluster.env | {"AWS_ENDPOINT_URL": relay.url}
        for images, output in [(private / "in", tmp_path / "run"), (shared, private / "run")]:
            refusal = run("score", images, "-o", output, env=env, status=1).stderr
            assert re.search(rf"{private}/\w+ is not shared .* on S3, or on a disk", refusal)
            assert not output.exists()
        run("score", *inputs, "-o", tmp_path / "run", env=env, timeout=300)
    assert ("GET", f"/{bucket.name}/in/t.tar") not in relay.requests
    assert stored_rows(tmp_path / "run") == expected_rows(*inputs)


def test_a_cluster_that_is_not_there_is_a_short_error(tmp_path):
    images, (port,) = write_files(tmp_path / "in", pictures(1)), free_ports(1)
    env = {"RAY_ADDRESS": f"127.0.0.1:{port}", "RAY_AUTH_TOKEN": "any"}
    errors = run("score", images, "-o", tmp_path / "run", env=env, status=1, timeout=60).stderr
    assert f"Cannot connect to Ray at 127.0.0.1:{port}" in errors
    assert len(errors.splitlines()) <= 3


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_private_ray_keeps_to_the_cores_of_its_job_and_tries_the_gpu_that_it_lists():
    """As under Slurm. This Ray is then taken for a cluster, whose GPUs only a worker can try."""
    script = """
import os, ray
from vcray.errors import VcrayError
from vcray.pipelines.placement import Placement
from vcray.pipelines.resources import find_resources
from vcray.pipelines.runtime import ray_session

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with ray_session(None, None):
    print(ray.cluster_resources()["CPU"], ray.cluster_resources()["GPU"])
    for device in ("auto", "auto", "gpu"):
        try:
            print(find_resources(Placement(device=device), True, elastic=False))
        except VcrayError as error:
            print(error)
"""
    env = {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}', "CUDA_VISIBLE_DEVICES": "99"}
    done = run(script, command=[sys.executable, "-c"], env=env)
    listed, auto, again, refusal = done.stdout.splitlines()
    assert (listed, auto, again) == ("1.0 1.0", "1 worker on 1 CPU", "1 worker on 1 CPU")
    assert re.fullmatch(r"Ray lists a GPU, but torch \S+ finds no GPU.*--device cpu.*", refusal)
    assert re.fullmatch(r"Ray lists a GPU, but .* Using CPUs instead\.\n", done.stderr)
