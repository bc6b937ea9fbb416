"""Tables too large for one process, as blocks in storage and sections of their `source` order.

The driver holds only where each block is and which sources it spans. Whoever gets a section reads
the blocks that reach into it.
"""

import errno
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from vcray.errors import VcrayError
from vcray.storage.file import File
from vcray.storage.parquet import DAMAGE, ParquetFile
from vcray.storage.run_folder import damage_at
from vcray.storage.stores import store_of
from vcray.system.threads import map_ahead

SECTION_WEIGHT = 1_000_000
"""A row weighs 1, or more if its source is long. A section weighs up to half as much again."""
LARGE_WEIGHT = 200_000
"""More than this is no work for the driver."""
_BYTES_A_WEIGHT, _MARKS_A_SECTION = 128, 50
_READ_WHOLE_BYTES = 4 << 20


class DamagedFileError(VcrayError):
    """A stored file is damaged or lost. The arguments are the message and the file's name."""

    def __str__(self) -> str:
        """The message."""
        return str(self.args[0])


class Block(NamedTuple):
    """A Parquet file, or one of its row groups, that has at least one row."""

    file: File
    rows: int
    last: str
    """The greatest source."""
    marks: tuple[tuple[str, float], ...]
    """A few sources in order, from the least, each with the weight from there to the next."""
    group: int | None = None
    content: bytes = b""
    """The file's, if it is small and was never stored."""
    precedence: float = 0
    """Of two rows with one source, that of the higher block holds."""

    @classmethod
    def of(cls, file: File, sources: pa.ChunkedArray, extra: ArrayLike = 0, **more: Any) -> "Block":
        """Describe the rows with these sources. Each may stand for `extra` rows to come."""
        lengths = pc.binary_length(sources).to_numpy()
        order = pc.sort_indices(sources).to_numpy()
        weights = (np.maximum(1, lengths / _BYTES_A_WEIGHT) * np.add(1, extra))[order]
        steps = (np.cumsum(weights) - weights) // (SECTION_WEIGHT / _MARKS_A_SECTION)
        starts = np.flatnonzero(np.diff(steps, prepend=-1))
        keys = (sources[int(at)].as_py() for at in order[starts])
        marks = tuple(zip(keys, np.add.reduceat(weights, starts).tolist(), strict=True))
        return cls(file, len(sources), sources[int(order[-1])].as_py(), marks, **more)

    @property
    def first(self) -> str:
        """The least source."""
        return self.marks[0][0]

    def read(self) -> pa.Table:
        """Its rows."""
        with opened(self.file, self.content) as parquet:
            groups = range(parquet.num_row_groups) if self.group is None else [self.group]
            return pa.concat_tables(read_group(parquet, group) for group in groups)


class Section(NamedTuple):
    """The rows from the source `start` up to, but without, `stop`."""

    start: str
    stop: str | None
    blocks: list[Block]

    def tables(self) -> Iterator[tuple[Block, pa.Table]]:
        """Each block with those of its rows that belong here."""
        return map_ahead(lambda block: (block, self._within(block)), self.blocks, 8, room=8)

    def _within(self, block: Block) -> pa.Table:
        rows = block.read()
        if block.first < self.start:
            rows = rows.filter(pc.greater_equal(rows["source"], self.start))
        if self.stop is not None and block.last >= self.stop:
            rows = rows.filter(pc.less(rows["source"], self.stop))
        return rows


def weight_of(blocks: Iterable[Block]) -> float:
    """About how many ordinary rows these stand for."""
    return sum(weight for block in blocks for _, weight in block.marks)


def section_starts(
    blocks: Iterable[Block], earlier: Iterable[str] = (), allowed: Callable[[str], str] = str
) -> list[str]:
    """Where to cut. `earlier` cuts are kept if they fit, so that unchanged files stay as they are.

    `allowed` moves a cut back to the nearest place where one may be.
    """
    groups: list[list[tuple[str, float]]] = [[]]
    held, kept = 0.0, set(earlier)
    for key, weight in sorted(mark for block in blocks for mark in block.marks):
        if key in kept and held >= SECTION_WEIGHT / 2:
            groups.append([])
            held = 0
        groups[-1].append((key, weight))
        held += weight
    starts: list[str] = []
    for marks in filter(None, groups):
        before = list(accumulate((weight for _, weight in marks), initial=0.0))
        count = max(1, round(before[-1] / SECTION_WEIGHT))
        places = (bisect_right(before, before[-1] * n / count) - 1 for n in range(count))
        starts += (marks[place][0] for place in places)
    return sorted({"", *map(allowed, starts[1:])})


def sections_of(blocks: Iterable[Block], starts: Sequence[str]) -> list[Section]:
    """A section for each start."""
    sections = [Section(*ends, []) for ends in zip(starts, [*starts[1:], None], strict=True)]
    for block in blocks:
        first, last = bisect_right(starts, block.first), bisect_right(starts, block.last)
        for section in sections[first - 1 : last]:
            section.blocks.append(block)
    return sections


@contextmanager
def opened(file: File, content: bytes = b"") -> Iterator[ParquetFile]:
    """Open a Parquet file. Damage that shows in the block is a `DamagedFileError`."""
    store = store_of(file.location)
    try:
        if content or file.size <= _READ_WHOLE_BYTES:
            yield ParquetFile(pa.BufferReader(content or store.read(file)))
        else:
            with store.open_file(store.stat(file.location) or file, streaming=False) as stream:
                yield ParquetFile(stream)
    except MemoryError, PermissionError:
        raise
    except DAMAGE as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.ENOENT):
            raise  # The disk's own trouble, which must not get the file removed.
        raise DamagedFileError(str(damage_at(file.location)), file.name) from None


def read_group(parquet: ParquetFile, group: int, columns: list[str] | None = None) -> pa.Table:
    """One row group, whole."""
    rows = parquet.read_row_group(group, columns)
    if len(rows) != parquet.metadata.row_group(group).num_rows:  # No checksum covers the counts.
        raise pa.ArrowInvalid("Rows are missing.")
    return rows
