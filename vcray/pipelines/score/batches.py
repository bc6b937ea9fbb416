"""How work is cut into tasks. A batch is an array of row numbers in the table of entries."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.complexity.arrays import Counts

# A few seconds of work: long beside the cost of starting a task, short beside the run.
_MOST_IMAGES, _MOST_BYTES = 512, 128 << 20
_FEWEST_IMAGES = 8
# Each piece of a stream reads through all that comes before it, so a stream has few pieces.
_PIECES_OF_A_STREAM = 8


def plan_batches(entries: pa.Table, cores: int) -> Iterator[Counts]:
    """Runs of neighbouring entries, shorter towards the end so that all cores finish together."""
    total, start = len(entries), 0
    bytes_before = np.concatenate([[0], np.cumsum(entries["size"].to_numpy())])
    fewest = _stream_lengths(entries) // _PIECES_OF_A_STREAM
    while start < total:
        share = max(_FEWEST_IMAGES, (total - start) // (3 * cores))
        fits = np.searchsorted(bytes_before, bytes_before[start] + _MOST_BYTES) - start
        length = max(1, min(share, _MOST_IMAGES, int(fits), total // cores), fewest[start])
        yield np.arange(start, min(total, start + length))
        start += length


def _stream_lengths(entries: pa.Table) -> Counts:
    """For each entry, how many are in its stream: 0 if it can be read by itself."""
    streams, paths = entries["stream"].to_numpy(), entries["path"]
    is_new = pc.not_equal(paths[1:], paths[:-1]).to_numpy() | (streams[1:] != streams[:-1])
    runs = np.concatenate([[0], np.cumsum(is_new)])
    return np.where(streams >= 0, np.bincount(runs)[runs], 0)
