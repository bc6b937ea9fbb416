"""Rows that may not fit in memory, kept in a temporary file."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vcray.errors import StorageError

_BYTES_IN_MEMORY = 64 << 20


class Spool:
    """Written once, and read as often as needed, by one thread at a time."""

    def __init__(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        self.schema, self._length = schema, 0
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._extents: list[tuple[int, int]] = []
        for batch in filter(len, batches):
            try:
                self._extents.append((self._file.tell(), self._file.write(batch.serialize())))
            except OSError as error:
                raise StorageError(
                    f"Cannot keep the rows in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from error
            self._length += len(batch)

    @classmethod
    def of(cls, table: pa.Table) -> "Spool":
        """With the rows of a table."""
        return cls(table.schema, table.to_batches())

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[pa.Table]:
        """The rows, some thousands at a time."""
        for batch in self.reader():
            yield pa.Table.from_batches([batch])

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool.of, (self.reader().read_all(),)

    def reader(self) -> pa.RecordBatchReader:
        """The rows, as other libraries take them."""
        return pa.RecordBatchReader.from_batches(self.schema, map(self._batch, self._extents))

    def take(self, places: NDArray[np.intp]) -> pa.Table:
        """The rows at these places, in this order."""
        order, start, found = np.argsort(places), 0, []
        ascending = places[order]
        for table in self:
            first, last = np.searchsorted(ascending, (start, start + len(table)))
            found.append(table.take(ascending[first:last] - start))
            start += len(table)
        return pa.concat_tables(found).take(np.argsort(order))

    def _batch(self, extent: tuple[int, int]) -> pa.RecordBatch:
        self._file.seek(extent[0])
        content = pa.allocate_buffer(extent[1])  # Arrow's own, which its threads may let go of.
        self._file.readinto(content)
        return pa.ipc.read_record_batch(content, self.schema)
