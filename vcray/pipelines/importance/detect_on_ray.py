"""Detection on Ray Data: a pool of actors, each of which gets the detector once."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import ray
import ray.data
import torch

from vcray.datasets.images.entry import Entry
from vcray.datasets.images.reading import read_images
from vcray.importance.photos.detector import Detector
from vcray.pipelines.importance.detections import detections
from vcray.pipelines.resources import RESTARTS, Resources
from vcray.storage.access import restore_access, saved_access
from vcray.system.hardware import find_device

_MOST_IN_A_BLOCK, _BLOCKS_PER_WORKER = 32, 4


def detect_on_ray(
    detector: Detector, entries: list[Entry], resources: Resources, on_cluster: bool
) -> Iterator[pa.Table]:
    """Rows of detections, as workers finish them. The workers read the images themselves."""
    size = min(_MOST_IN_A_BLOCK, -(-len(entries) // (_BLOCKS_PER_WORKER * resources.workers)))
    count = -(-len(entries) // size)
    dataset = ray.data.from_items([entry._asdict() for entry in entries], override_num_blocks=count)
    dataset.context.enable_progress_bars = False
    dataset.context.target_max_block_size = 1  # Pass on each block, not a collection.
    yield from dataset.map_batches(
        _Worker,
        fn_constructor_args=(ray.put((detector, saved_access())), resources),
        batch_size=size,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(resources.workers, count)),
        num_cpus=resources.cpus,
        num_gpus=resources.gpus,
        # Ray prints a false alarm for any pool that may restart, so only on a cluster.
        max_restarts=RESTARTS if on_cluster else 0,
        max_task_retries=RESTARTS,
    ).iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)


class _Worker:
    def __init__(self, shipped: "ray.ObjectRef[Any]", resources: Resources) -> None:
        detector, access = ray.get(shipped)
        restore_access(access)
        torch.set_num_threads(resources.threads)
        self._detect = detector.to(find_device(use_gpu=bool(resources.gpus)))

    def __call__(self, block: pa.Table) -> pa.Table:
        return detections(read_images(Entry(**row) for row in block.to_pylist()), self._detect)
