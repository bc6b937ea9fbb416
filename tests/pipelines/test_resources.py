import pytest

from vcray.errors import VcrayError
from vcray.pipelines.placement import Placement
from vcray.pipelines.resources import Node, plan

LAPTOP, HEAD = [Node(8, 0)], [Node(0, 0)]
FROM_ZERO = [*HEAD, Node(16, 0, 10), Node(4, 1, 3)]


@pytest.fixture(autouse=True)
def no_thread_limit(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(
    ("options", "running", "possible", "to_train", "to_predict"),
    [
        ({}, LAPTOP, [], (1, 8, 0), (1, 8, 0)),
        ({"workers": 3}, LAPTOP, [], (3, 2, 0), (3, 2, 0)),
        ({"workers": 2}, [Node(1, 0)], [], (2, 0.5, 0), (2, 0.5, 0)),
        ({}, [Node(8, 2)], [], (2, 0, 1), (2, 0, 1)),
        ({"device": "cpu"}, [Node(8, 2)], [], (1, 8, 0), (1, 8, 0)),
        ({}, HEAD, FROM_ZERO, (1, 0, 1), (3, 0, 1)),
        ({"device": "cpu"}, HEAD, FROM_ZERO, (1, 16, 0), (10, 16, 0)),
    ],
)
def test_workers_fit_the_nodes_that_run_or_can_start(
    options, running, possible, to_train, to_predict
):
    plans = [plan(Placement(**options), running, possible, elastic=e) for e in (False, True)]
    assert plans == [to_train, to_predict]


@pytest.mark.parametrize(
    ("options", "running", "possible", "cause"),
    [
        ({"device": "gpu"}, LAPTOP, [], "no GPU"),
        ({"workers": 4}, HEAD, FROM_ZERO, "only 3 GPUs"),
        ({"workers": 99}, LAPTOP, [], "only 8 CPUs"),
        ({}, HEAD, [], "no CPU"),
    ],
)
def test_what_could_never_start_is_refused_and_not_waited_for(options, running, possible, cause):
    with pytest.raises(VcrayError, match=cause):
        plan(Placement(**options), running, possible, elastic=False)


def test_the_one_thread_that_ray_gives_a_jobs_driver_does_not_limit_its_workers(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert plan(Placement(), LAPTOP, [], elastic=False).cpus == 1
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    assert plan(Placement(), LAPTOP, [], elastic=False).cpus == 8
