"""Training on clusters that scale from zero with Ray's own autoscaler, and on one that cannot."""

import pytest

import vcray
from tests.support.cluster import Cluster, needs_namespaces
from tests.support.commands import json_rows, run

pytestmark = [needs_namespaces, pytest.mark.long, pytest.mark.timeout(1800)]

IMPATIENT = {"VCRAY_NODE_TIMEOUT": "10"}
TWO_GPUS = {"gpu": ({"CPU": 1, "GPU": 1}, 2)}


def test_gpu_nodes_start_from_zero_and_more_than_there_can_be_are_given_up_on(
    training, model, tmp_path
):
    with Cluster(node_types=TWO_GPUS) as cluster:
        env, on_gpus = cluster.env, (*training, "-o", tmp_path / "model", "--device", "gpu")
        refused = run(*on_gpus, "--workers", 3, env=env | IMPATIENT, status=1)
        assert cluster.workers(state=None) == []
        done = run(*on_gpus, "--workers", 2, env=env)
        (row,) = json_rows("predict", tmp_path / "model", "a kite", "-o", tmp_path / "out", env=env)
    assert "has 0 of the 3 GPUs" in refused.stderr
    assert "2 workers, a GPU each" in done.stderr
    expected = vcray.predict(model, "a kite")["prediction"][0].as_py()
    assert row["prediction"] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("device", "used"), [("gpu", "a GPU"), ("auto", "1 CPU")])
def test_an_autoscaler_beside_the_head_starts_a_gpu_node_only_on_request(
    dataset, model, device, used
):
    node_types = {"cpu": ({"CPU": 1}, 1), "gpu": ({"CPU": 0, "GPU": 1}, 1)}
    with Cluster(node_types=node_types, sidecar=True) as cluster:
        done = run("evaluate", model, dataset, "--device", device, env=cluster.env)
    assert f"Using 1 worker on {used}" in done.stderr


def test_a_fixed_cluster_refuses_a_gpu_and_a_private_disk_and_evaluates_on_its_worker(
    training, dataset, model, tmp_path, tmp_path_factory
):
    with Cluster(hidden=[tmp_path_factory.getbasetemp()]) as cluster:
        cluster.add_node()
        refused = run(
            *training, "-o", tmp_path, "--device", "gpu", env=cluster.env | IMPATIENT, status=1
        )
        rows = json_rows("evaluate", model, dataset, env=cluster.env)
        tasks = cluster.get("/api/v0/tasks")["data"]["result"]["result"]
        (worker,) = cluster.workers()
        for command in (training, ("predict", model, "a kite")):
            assert (
                "is not shared" in run(*command, "-o", tmp_path, env=cluster.env, status=1).stderr
            )
    assert "has 0 of the 1 GPUs" in refused.stderr
    assert list(tmp_path.iterdir()) == []
    assert [task["node_id"] for task in tasks] == [worker["node_id"]]
    here = vcray.evaluate(model, dataset).to_pylist()
    for name in ("loss", "pearson"):
        assert [row[name] for row in rows] == pytest.approx([row[name] for row in here], abs=1e-3)


def test_a_gpu_that_only_ray_finds_is_refused_for_gpu_and_passed_over_for_auto(training, tmp_path):
    """As on a Mac, or with a driver that is too old."""
    with Cluster({"VCRAY_TEST_PRETEND_GPU": ""}) as cluster:
        cluster.add_node(cpus=1, gpus=1, env={"CUDA_VISIBLE_DEVICES": "99"})
        refused = run(*training, "-o", tmp_path, "--device", "gpu", env=cluster.env, status=1)
        done = run(*training, "-o", tmp_path, env=cluster.env)
    assert "Ray lists a GPU, but torch" in refused.stderr.splitlines()[-1]
    assert done.stderr.count("finds no GPU") == 1
    assert "Training with 1 worker on 1 CPU" in done.stderr
