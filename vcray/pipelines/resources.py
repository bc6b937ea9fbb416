"""What to ask of Ray for a model's workers. A node that the autoscaler can start counts."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import ray

from vcray.errors import VcrayError
from vcray.pipelines.nodes import (
    ENDLESS,
    Capacity,
    Node,
    ask_autoscaler,
    autoscaler_answers,
    cpus_in,
    find_capacity,
    for_cpu_work,
    running_nodes,
)
from vcray.pipelines.placement import Placement
from vcray.pipelines.runtime import is_job, ray_session
from vcray.pipelines.session import one_session
from vcray.progress import say
from vcray.settings import Device

Result = TypeVar("Result")

RESTARTS = 3
"""How often a worker may die and be replaced."""
_SHARE_TO_TRY = 0.01  # Of a GPU, so that trying it waits for no other work.


class Resources(NamedTuple):
    """So many workers, each with this much."""

    workers: int
    cpus: float
    gpus: int

    @property
    def threads(self) -> int:
        """What torch may use in a worker."""
        return max(1, int(self.cpus))

    def __str__(self) -> str:
        each = "a GPU" if self.gpus else f"{self.cpus:g} CPU{'s' * (self.cpus != 1)}"
        return (
            f"1 worker on {each}" if self.workers == 1 else f"{self.workers} workers, {each} each"
        )


def find_resources(placement: Placement, on_cluster: bool, *, elastic: bool) -> Resources:
    """For the cluster that this process is connected to."""
    placement, (running, possible) = _survey(placement, on_cluster)
    if possible is None:
        running = _asked_for(placement, running, 1 if elastic else placement.workers or 1)
        possible = [node._replace(number=ENDLESS) for node in running if elastic]
    resources = plan(placement, running, possible, elastic=elastic)
    if not (_gpus(running) if resources.gpus else cpus_in(running)):
        say(f"Waiting for the cluster to start a {'GPU ' * resources.gpus}node")
    if resources.gpus and not _gpus_work(placement):
        return find_resources(_on_cpus(placement), on_cluster, elastic=elastic)
    return resources


def on_a_worker(work: Callable[[Device], Result], placement: Placement) -> Result:
    """Run `work(device)` as one task. It travels by value, with all that it holds."""
    with ray_session(placement.address, None) as on_cluster:
        resources = find_resources(placement, on_cluster, elastic=False)
        say(f"Using {resources}")
        task: Any = ray.remote(_call).options(num_cpus=resources.cpus, num_gpus=resources.gpus)
        result: Result = ray.get(task.remote(work, "auto" if resources.gpus else "cpu"))
    return result


def _call(work: Callable[[Device], Result], device: Device) -> Result:
    return work(device)


def check_resources(placement: Placement, on_cluster: bool) -> None:
    """Raise now what training or scoring would, as far as is known without starting a node."""
    placement, (running, possible) = _survey(placement, on_cluster)
    if possible is not None:
        plan(placement, running, possible, elastic=False)
        for_cpu_work(running, possible)
    if placement.device == "gpu" and _gpus(running):
        _gpus_work(placement)


def _survey(placement: Placement, on_cluster: bool) -> tuple[Placement, Capacity]:
    if not on_cluster:  # Ray also counts GPUs that this build of torch cannot use.
        from vcray.system.hardware import find_device, require_gpu

        if placement.device == "gpu":
            require_gpu()
        if find_device(use_gpu=placement.device != "cpu").type == "cpu":
            placement = _on_cpus(placement)
    return placement, find_capacity(on_cluster, needs_gpu=placement.device == "gpu")


def _on_cpus(placement: Placement) -> Placement:
    return placement.model_copy(update={"device": "cpu"})


def _gpus_work(placement: Placement) -> bool:
    """Try one, once a session: Ray also lists a Mac's GPU, and one whose driver is too old."""
    with one_session() as session:
        if session.gpu_problem is None:
            task: Any = ray.remote(_try_gpu).options(num_cpus=0, num_gpus=_SHARE_TO_TRY)
            session.gpu_problem = ray.get(task.remote())
            if session.gpu_problem and placement.device == "auto":
                say(f"Ray lists a GPU, but {session.gpu_problem} Using CPUs instead.")
        if session.gpu_problem and placement.device == "gpu":
            raise VcrayError(
                f"Ray lists a GPU, but {session.gpu_problem} Or give --device cpu or auto."
            )
        return not session.gpu_problem


def _try_gpu() -> str:
    from vcray.system.hardware import gpu_problem

    return gpu_problem()


def _asked_for(placement: Placement, running: list[Node], count: int) -> list[Node]:
    """The nodes that run once an autoscaler that keeps its node types to itself has been asked."""
    may_ask = placement.device == "gpu" or (placement.device == "auto" and autoscaler_answers())
    has_gpus = _gpus(running) >= count or (may_ask and ask_autoscaler("GPU", count))
    on_cpus = placement.device == "cpu" or (placement.device == "auto" and not has_gpus)
    if on_cpus and cpus_in(running) < count:
        ask_autoscaler("CPU", count)
    return running_nodes()


def plan(
    placement: Placement, running: list[Node], possible: list[Node], *, elastic: bool
) -> Resources:
    """Training waits for all its workers, so by default it takes only the GPUs that are running.

    `elastic` workers start one by one, so by default they take every node there is or can be.
    """
    workers = placement.workers
    gpus = max(_gpus(running), _gpus(possible))
    if placement.device == "gpu" and not gpus:
        raise VcrayError("Ray has no GPU, and can start none. Give --device cpu or auto.")
    if placement.device != "cpu" and gpus:
        if workers and workers > gpus:
            raise VcrayError(
                f"--workers is {workers}, but there can be only {gpus} GPU{'s' * (gpus > 1)}."
            )
        return Resources(workers or (gpus if elastic else max(1, _gpus(running))), 0, 1)

    nodes = for_cpu_work(running, possible)
    most = int(max(node.cpus for node in nodes))
    if not is_job():  # There it is Ray that sets it, always to 1.
        most = min(most, int(os.environ.get("OMP_NUM_THREADS") or most))
    workers = workers or (_room(nodes, most) if elastic else 1)
    # The largest share of which all workers get one: whole cores, or else a part of a core.
    shares = [*range(most, 0, -1), 0.5, 0.25]
    if cpus := next((share for share in shares if _room(nodes, share) >= workers), None):
        return Resources(workers, cpus, 0)
    raise VcrayError(f"--workers is {workers}, but there can be only {_room(nodes, 1)} CPUs.")


def _gpus(nodes: list[Node]) -> int:
    return sum(int(node.gpus) * node.number for node in nodes)


def _room(nodes: list[Node], cpus: float) -> int:
    return sum(int(node.cpus // cpus) * node.number for node in nodes)
