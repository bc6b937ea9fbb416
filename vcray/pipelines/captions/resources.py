"""What to ask of Ray for a model's workers. A node that the autoscaler can start counts."""

import os
from pathlib import Path
from typing import NamedTuple

import psutil
import ray
import yaml  # type: ignore[import-untyped, unused-ignore]

from vcray.errors import VcrayError
from vcray.pipelines.captions.placement import Placement
from vcray.progress import say

RESTARTS = 3
"""How often a worker may die and be replaced."""

_ENDLESS = 1 << 16


class Node(NamedTuple):
    """A kind of node, and how many of it there can be."""

    cpus: float
    gpus: float
    number: int = 1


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
    if not on_cluster:  # Ray also counts GPUs that this build of torch cannot use.
        from vcray.captions.hardware import choose_device

        if choose_device(placement.device).type == "cpu":
            placement = placement.model_copy(update={"device": "cpu"})
    running = [
        Node(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0))
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"]
    ]
    possible = _node_types() if on_cluster else []
    if on_cluster and not possible:  # As on KubeRay: ask for what is lacking, and wait for it.
        if placement.device == "gpu" and not _gpus(running):
            say("The cluster has no GPU now. Waiting for it to start one")
            possible = [Node(1, 1, _ENDLESS)]
        elif not _room(running, 1):
            possible = [Node(1, 0, _ENDLESS)]
    return plan(placement, running, possible, elastic=elastic)


def _node_types() -> list[Node]:
    """Ray does not publish them, so they come from the file of an autoscaler on this machine."""
    ours = f"--gcs-address={ray.get_runtime_context().gcs_address}"
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        for name, _, path in (word.partition("=") for word in words):
            if name == "--autoscaling-config" and ours in words:
                config = yaml.safe_load(Path(path).expanduser().read_bytes())
                return [
                    Node(has.get("CPU", 0), has.get("GPU", 0), number)
                    for kind in config["available_node_types"].values()
                    if (has := kind.get("resources"))
                    and (number := kind.get("max_workers", config.get("max_workers", _ENDLESS)))
                ]
    return []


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
            raise VcrayError(f"--workers is {workers}, but there can be only {gpus} GPUs.")
        return Resources(workers or (gpus if elastic else max(1, _gpus(running))), 0, 1)

    nodes = max(running, possible, key=lambda nodes: sum(n.cpus * n.number for n in nodes))
    most = int(max((node.cpus for node in nodes), default=0))
    if not most:
        raise VcrayError("Ray has no CPU for workers, and can start none.")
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
