"""The check that the machines of a cluster see the same inputs and outputs as the driver."""

import os
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from vcray.errors import StorageError
from vcray.storage import local
from vcray.storage.file import File
from vcray.storage.patterns import expand
from vcray.storage.stores import is_remote

_MOST_SAMPLES = 100


def require_shared(inputs: Iterable[str], output: str | None = None) -> None:
    """Refuse a local path at which a running worker node finds other files than this machine."""
    here = ray.get_runtime_context().get_node_id()
    others = [
        node["NodeID"]
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"] and node["NodeID"] != here and node["Resources"].keys() & {"CPU", "GPU"}
    ]
    if not others:
        return
    with ExitStack() as stack:
        samples = sample_files(inputs)
        if output and not is_remote(output):
            folder = next(
                path for path in (Path(output), *Path(output).parents) if os.path.isdir(path)
            )
            name = local.UNFINISHED + uuid.uuid4().hex
            with suppress(OSError):  # The first real write says why it cannot be done.
                (probe := Path(folder, name)).touch()
                stack.callback(probe.unlink, missing_ok=True)
                samples[output] = local.stat(str(probe)) or File(output)
        task: Any = ray.remote(num_cpus=0)(require_files)
        places = (NodeAffinitySchedulingStrategy(node, soft=True) for node in others if samples)
        ray.get([task.options(scheduling_strategy=place).remote(samples) for place in places])


def sample_files(inputs: Iterable[str]) -> dict[str, File]:
    """The first file of each local input."""
    paths = islice((path for path in inputs if not is_remote(path)), _MOST_SAMPLES)
    first = ((path, next(expand(path)[1], None)) for path in paths)
    return {path: file for path, file in first if file}


def require_files(samples: dict[str, File]) -> None:
    """On a worker: refuse a path whose sample is not the very file that the driver saw."""
    for path, file in samples.items():
        if local.stat(file.location) != file:
            raise StorageError(
                f"{path} is not shared with the cluster's other machines. Put inputs and outputs "
                "on S3, or on a disk that every node mounts at the same path."
            )
