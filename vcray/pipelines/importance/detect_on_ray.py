"""Detection on Ray Data: a pool of actors, each of which gets the detector once."""

from collections.abc import Iterator

import pyarrow as pa
import ray.data
import torch

from vcray.datasets.images.entry import Entry
from vcray.datasets.images.reading import read_images
from vcray.errors import ImageError
from vcray.importance.photos.detector import Detector
from vcray.pipelines.importance.detections import detections
from vcray.pipelines.mailbox import collect_parcel, open_mailbox
from vcray.pipelines.resources import RESTARTS, Resources
from vcray.storage.stores import is_remote
from vcray.system.hardware import find_device

_MOST_IN_A_BLOCK, _BLOCKS_PER_WORKER = 32, 4
_SHIPPED_BYTES_AT_ONCE = 512 << 20


def detect_on_ray(
    detector: Detector, entries: list[Entry], resources: Resources, on_cluster: bool
) -> Iterator[pa.Table]:
    """Rows of detections, as workers finish them."""
    size = min(_MOST_IN_A_BLOCK, -(-len(entries) // (_BLOCKS_PER_WORKER * resources.workers)))
    with open_mailbox(detector) as mailbox:
        for blocks in _rounds(entries, size, on_cluster):
            dataset = ray.data.from_blocks(blocks)
            dataset.context.enable_progress_bars = False
            dataset.context.target_max_block_size = 1  # Pass on each block, not a collection.
            most = min(resources.workers, len(blocks))
            yield from dataset.map_batches(
                _Worker,
                fn_constructor_args=(mailbox, resources),
                batch_size=None,
                batch_format="pyarrow",
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=most),
                num_cpus=resources.cpus,
                num_gpus=resources.gpus,
                # Ray prints a false alarm for any pool that may restart, so only on a cluster.
                max_restarts=RESTARTS if on_cluster else 0,
                max_task_retries=RESTARTS,
            ).iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)


def _rounds(entries: list[Entry], size: int, on_cluster: bool) -> Iterator[list[pa.Table]]:
    """Blocks of entries. Other machines do not have this one's files, so those travel with them."""
    blocks, held = [], 0
    for start in range(0, len(entries), size):
        some, contents = entries[start : start + size], []
        if on_cluster and not all(is_remote(entry.source) for entry in some):
            for place, (entry, content) in enumerate(read_images(list(some))):
                if isinstance(content, ImageError):
                    some[place] = entry._replace(error=content.args[1])
                contents.append(content if isinstance(content, bytes) else None)
        block = pa.Table.from_pylist([entry._asdict() for entry in some])
        blocks.append(block.append_column("content", [contents]) if contents else block)
        held += blocks[-1].nbytes
        if held > _SHIPPED_BYTES_AT_ONCE:
            yield blocks
            blocks, held = [], 0
    if blocks:
        yield blocks


class _Worker:
    def __init__(self, mailbox: str, resources: Resources) -> None:
        torch.set_num_threads(resources.threads)
        detector: Detector = collect_parcel(mailbox)
        self._detect = detector.to(find_device(use_gpu=bool(resources.gpus)))

    def __call__(self, block: pa.Table) -> pa.Table:
        entries = [Entry(**row) for row in block.select(Entry._fields).to_pylist()]
        if "content" not in block.column_names:
            return detections(read_images(entries), self._detect)
        shipped = (
            (entry, ImageError("unreadable", entry.error) if content is None else content)
            for entry, content in zip(entries, block["content"].to_pylist(), strict=True)
        )
        return detections(shipped, self._detect)
