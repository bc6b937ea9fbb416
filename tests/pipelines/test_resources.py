import pytest

from vcray.errors import VcrayError
from vcray.pipelines.placement import Placement
from vcray.pipelines.resources import Node, plan

LAPTOP, HEAD = [Node(8, 0)], [Node(0, 0)]
CLUSTER = [*HEAD, Node(16, 0, 10), Node(0, 1, 3)]


@pytest.fixture(autouse=True)
def no_thread_limit(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(
    ("device", "workers", "nodes", "to_train", "to_predict"),
    [
        ("cpu", None, LAPTOP, (1, 8, 0), (1, 8, 0)),
        ("cpu", 3, LAPTOP, (3, 2, 0), (3, 2, 0)),
        ("cpu", 2, [Node(1, 0)], (2, 0.5, 0), (1, 1, 0)),
        ("gpu", None, [Node(8, 2)], (2, 0, 1), (2, 0, 1)),
        ("cpu", None, [Node(8, 2)], (1, 8, 0), (1, 8, 0)),
        ("gpu", 2, CLUSTER, (2, 0, 1), (2, 0, 1)),
        ("cpu", None, CLUSTER, (1, 16, 0), (10, 16, 0)),
    ],
)
def test_workers_fit_the_nodes(device, workers, nodes, to_train, to_predict):
    placement = Placement(device=device, workers=workers)
    assert [plan(placement, nodes, elastic=e) for e in (False, True)] == [to_train, to_predict]


@pytest.mark.parametrize(
    ("options", "nodes", "cause"),
    [
        ({"device": "gpu"}, LAPTOP, "no GPU"),
        ({"device": "gpu", "workers": 4}, CLUSTER, "only 3 GPUs"),
        ({"workers": 99}, LAPTOP, "only 8 CPUs"),
    ],
)
def test_what_could_never_start_is_refused_and_not_waited_for(options, nodes, cause):
    with pytest.raises(VcrayError, match=cause):
        plan(Placement(**options), nodes, elastic=False)


def test_a_cluster_is_asked_for_a_gpu_and_given_up_on(shared_ray, monkeypatch, capsys):
    import ray

    from vcray.pipelines.resources import find_resources

    gpus = int(ray.cluster_resources().get("GPU", 0))
    monkeypatch.setenv("VCRAY_NODE_TIMEOUT", "1")
    with pytest.raises(VcrayError, match=f"After 1 s the cluster has {gpus} of the 99 GPUs"):
        find_resources(Placement(device="gpu", workers=99), True, elastic=False)
    assert "Waiting for the cluster to start a GPU node" in capsys.readouterr().err


def test_the_one_thread_that_ray_gives_a_jobs_driver_does_not_limit_its_workers(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert plan(Placement(), LAPTOP, elastic=False).cpus == 1
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    assert plan(Placement(), LAPTOP, elastic=False).cpus == 8
