"""The nodes that Ray has, and the wait for those that a cluster has yet to start."""

import os
import time
from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from vcray.errors import UsageError, VcrayError
from vcray.progress import say

ENDLESS = 1 << 16
"""How many there may be of what an autoscaler adds. Ray does not publish its limits."""
_TIMEOUT, _DEFAULT_SECONDS = "VCRAY_NODE_TIMEOUT", "900"


class Node(NamedTuple):
    """A kind of node, and how many of it there can be."""

    cpus: float
    gpus: float
    number: int = 1


def running_nodes() -> list[Node]:
    """Those that are alive now."""
    return [
        Node(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0))
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"]
    ]


def cpu_nodes(on_cluster: bool) -> list[Node]:
    """Where work that needs no GPU may go. A cluster may add more nodes of the same kinds."""
    if not on_cluster:
        return running_nodes()
    wait_for("CPU", 1)
    return [node._replace(number=ENDLESS) for node in running_nodes()]


def cpus_in(nodes: list[Node]) -> int:
    """Their whole cores."""
    return sum(int(node.cpus) * node.number for node in nodes)


def wait_for(resource: str, count: int) -> None:
    """Ask a cluster for so many of "CPU" or "GPU", unless it has them, and wait for the nodes."""
    if ray.cluster_resources().get(resource, 0) >= count:
        return
    if not (seconds := os.environ.get(_TIMEOUT) or _DEFAULT_SECONDS).isdecimal():
        raise UsageError(f"{_TIMEOUT} is {seconds!r}: it should be a whole number of seconds.")
    node = "GPU node" if resource == "GPU" else "node"
    say(f"Waiting for the cluster to start a {node}, for up to {seconds} s")
    group = ray.util.placement_group([{resource: 1}] * count)
    deadline = time.monotonic() + int(seconds)
    try:
        while not group.wait(1) and (found := ray.cluster_resources().get(resource, 0)) < count:
            if time.monotonic() > deadline:
                raise VcrayError(
                    f"After {seconds} s the cluster has {found:g} of the {count} {resource}s "
                    f"needed. Add a node, change --device or --workers, or raise {_TIMEOUT}."
                )
    finally:
        ray.util.remove_placement_group(group)


def beside_the_driver() -> dict[str, Any]:
    """Ray's options for a light process on this node, which outlives any worker's."""
    node = ray.get_runtime_context().get_node_id()
    return {"num_cpus": 0, "scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=False)}
