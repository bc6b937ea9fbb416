"""Parquet, read on the caller's thread alone.

Arrow's threads let go of what they read some time after a read returns. If that is Python's file or
bytes, and Python is exiting by then, the process aborts (apache/arrow#34314).
"""

from functools import partialmethod

import pyarrow.parquet as pq


class ParquetFile(pq.ParquetFile):  # type: ignore[misc]
    """Arrow's, without its threads."""

    __init__ = partialmethod(pq.ParquetFile.__init__, pre_buffer=False)
    read = partialmethod(pq.ParquetFile.read, use_threads=False)
    read_row_group = partialmethod(pq.ParquetFile.read_row_group, use_threads=False)
    iter_batches = partialmethod(pq.ParquetFile.iter_batches, use_threads=False)
