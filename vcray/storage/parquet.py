"""Parquet with a checksum for each page, read on the caller's thread alone.

Arrow's threads let go of what they read some time after a read returns. If that is Python's file or
bytes, and Python is exiting by then, the process aborts (apache/arrow#34314).
"""

from functools import partialmethod

import pyarrow as pa
import pyarrow.parquet as pq

DAMAGE = (pa.ArrowException, OSError, UnicodeDecodeError)
"""What Arrow raises for a damaged file."""


class ParquetFile(pq.ParquetFile):  # type: ignore[misc]
    """Arrow's, without its threads. It verifies the checksums of a file that has them."""

    __init__ = partialmethod(
        pq.ParquetFile.__init__, pre_buffer=False, page_checksum_verification=True
    )
    read = partialmethod(pq.ParquetFile.read, use_threads=False)
    read_row_group = partialmethod(pq.ParquetFile.read_row_group, use_threads=False)
    iter_batches = partialmethod(pq.ParquetFile.iter_batches, use_threads=False)


def encoded(table: pa.Table, rows_per_group: int | None = None) -> bytes:
    """The content of a file with this table."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, rows_per_group, compression="zstd", write_page_checksum=True)
    return bytes(sink.getvalue().to_pybytes())


def decoded(content: bytes) -> pa.Table:
    """The table in a file's content. Raises one of `DAMAGE`."""
    file = ParquetFile(pa.BufferReader(content))
    table = file.read()
    if len(table) != file.metadata.num_rows:  # No checksum covers the counts of rows.
        raise pa.ArrowInvalid("Rows are missing.")
    return table
