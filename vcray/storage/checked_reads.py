"""Page checksums for DuckDB, which has no check of its own: Arrow looks over what it reads."""

import io
from collections.abc import Iterator
from itertools import product
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from vcray.storage.file import File
from vcray.storage.parquet import DAMAGE, ParquetFile
from vcray.storage.run_folder import damage_at


class _Chunk(NamedTuple):
    """One column of one row group, and its bytes in the file."""

    group: int
    column: str
    start: int
    end: int


class CheckedReads:
    """Reads of one Parquet file. Each chunk is checked once, when a read first touches it."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._metadata: pq.FileMetaData | None = None
        self._unchecked: set[_Chunk] = set()

    def read(self, stream: BinaryIO, size: int) -> bytes:
        """As `stream.read`."""
        start, content = stream.tell(), stream.read(size)
        end, source = start + len(content), _Cached(stream, start, content)
        try:
            parquet = ParquetFile(source, metadata=self._metadata)
            if self._metadata is None:
                self._unchecked, self._metadata = set(_chunks(parquet.metadata)), parquet.metadata
            # To find the footer, DuckDB reads more of the file's end than it will use.
            first = start if end == self._file.size else 0
            for chunk in list(self._unchecked):
                if first <= chunk.start < end and chunk.end > start:
                    rows = parquet.read_row_group(chunk.group, [chunk.column])
                    if len(rows) != parquet.metadata.row_group(chunk.group).num_rows:
                        raise pa.ArrowInvalid("Rows are missing.")
                    self._unchecked.discard(chunk)
        except DAMAGE as error:
            raise source.failure or damage_at(self._file.location) from error
        return content


def _chunks(metadata: pq.FileMetaData) -> Iterator[_Chunk]:
    """Found by what Arrow asks for. Its `RowGroupMetaData.column` can abort on a damaged footer."""
    parquet = ParquetFile(_Probe(), metadata=metadata)
    for group, column in product(range(metadata.num_row_groups), parquet.schema):
        try:
            parquet.read_row_group(group, [column.path])
        except _AskedError as asked:
            yield _Chunk(group, column.path, *asked.args)


class _AskedError(Exception):
    """From which byte to which."""


class _Probe(io.RawIOBase):
    """A file of any length, at which a read goes no further than to say what it is for."""

    def __init__(self) -> None:
        self._place = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = offset + (0, self._place, 1 << 60)[whence]
        return self._place

    def read(self, size: int = -1) -> bytes:
        raise _AskedError(self._place, self._place + size)


class _Cached(io.RawIOBase):
    """A stream, of which one stretch is at hand: on S3, to read it twice would double the time."""

    def __init__(self, stream: BinaryIO, start: int, content: bytes) -> None:
        self._stream, self._start, self._content = stream, start, content
        self.failure: OSError | None = None  # The store's own, which is no sign of damage.

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        at = self._stream.tell() - self._start
        if 0 <= at <= at + size <= len(self._content):
            self._stream.seek(size, io.SEEK_CUR)
            return self._content[at : at + size]
        try:
            return self._stream.read(size)
        except OSError as error:
            self.failure = error
            raise
