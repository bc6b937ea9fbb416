"""What to ask of Ray for a model's workers."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import ray

from vcray.errors import VcrayError
from vcray.pipelines.nodes import ENDLESS, Node, cpus_in, running_nodes, wait_for
from vcray.pipelines.placement import Placement
from vcray.pipelines.runtime import is_job, ray_session
from vcray.pipelines.session import one_session
from vcray.progress import say
from vcray.settings import Device

RESTARTS = 3
"""How often a worker may die and be replaced."""
_PARTS_OF_A_CORE = [0.5, 0.25]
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
    """Workers that all start together, or `elastic` ones, which start as a cluster finds room."""
    placement = _with_device(placement, on_cluster)
    if on_cluster:
        count = 1 if elastic else placement.workers or 1
        if placement.device == "gpu":
            wait_for("GPU", count)
            _gpus_work(placement)
        elif _room(running_nodes(), _PARTS_OF_A_CORE[-1]) < count:
            wait_for("CPU", count)
    resources = plan(placement, running_nodes(), elastic=elastic)
    if elastic and on_cluster:
        return resources._replace(workers=placement.workers or ENDLESS)
    return resources


def on_a_worker[Result](work: Callable[[Device], Result], placement: Placement) -> Result:
    """Run `work(device)` as one task. It travels by value, with all that it holds."""
    with ray_session(placement.address, None) as on_cluster:
        resources = find_resources(placement, on_cluster, elastic=False)
        say(f"Using {resources}")
        task: Any = ray.remote(_call).options(num_cpus=resources.cpus, num_gpus=resources.gpus)
        result: Result = ray.get(task.remote(work, "auto" if resources.gpus else "cpu"))
    return result


def _call[Result](work: Callable[[Device], Result], device: Device) -> Result:
    return work(device)


def check_resources(placement: Placement, on_cluster: bool) -> None:
    """Raise now what training would, as far as is known without starting a node."""
    placement = _with_device(placement, on_cluster)
    if not on_cluster:
        plan(placement, running_nodes(), elastic=False)


def _with_device(placement: Placement, on_cluster: bool) -> Placement:
    """With `auto` decided: it takes GPUs if one is running and works."""
    use_gpu = placement.device != "cpu"
    if use_gpu and not on_cluster:  # Ray also counts GPUs that this build of torch cannot use.
        from vcray.system.hardware import find_device, require_gpu

        if placement.device == "gpu":
            require_gpu()
        use_gpu = find_device().type != "cpu"
    if use_gpu:
        use_gpu = _gpus_work(placement) if _gpus(running_nodes()) else placement.device == "gpu"
    return placement.model_copy(update={"device": "gpu" if use_gpu else "cpu"})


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


def plan(placement: Placement, nodes: list[Node], *, elastic: bool) -> Resources:
    """Share these nodes out. `elastic` workers are as many as fit, where others are refused."""
    workers, gpus = placement.workers, _gpus(nodes)
    if placement.device == "gpu":
        if not gpus:
            raise VcrayError("Ray has no GPU. Give --device cpu or auto.")
        if workers and workers > gpus and not elastic:
            raise VcrayError(
                f"--workers is {workers}, but Ray has only {gpus} GPU{'s' * (gpus > 1)}."
            )
        return Resources(min(workers or gpus, gpus), 0, 1)

    most = max(1, int(max(node.cpus for node in nodes)))
    if not is_job():  # There it is Ray that sets it, always to 1.
        most = min(most, int(os.environ.get("OMP_NUM_THREADS") or most))
    if elastic:
        workers = min(workers, cpus_in(nodes)) if workers else _room(nodes, most)
    workers = workers or 1
    # The largest share of which all workers get one: whole cores, or else a part of a core.
    shares = [*range(most, 0, -1), *_PARTS_OF_A_CORE]
    if cpus := next((share for share in shares if _room(nodes, share) >= workers), None):
        return Resources(workers, cpus, 0)
    raise VcrayError(f"--workers is {workers}, but Ray has only {cpus_in(nodes)} CPUs.")


def _gpus(nodes: list[Node]) -> int:
    return sum(int(node.gpus) * node.number for node in nodes)


def _room(nodes: list[Node], cpus: float) -> int:
    return sum(int(node.cpus // cpus) * node.number for node in nodes)
