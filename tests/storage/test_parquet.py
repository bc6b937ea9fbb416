import io
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from vcray.storage.parquet import ParquetFile

TABLE = pa.table({name: range(100_000) for name in "abcd"})


class Watched(io.BytesIO):
    def __init__(self):
        super().__init__()
        self.threads = set()
        pq.write_table(TABLE, self)

    def read(self, size):
        self.threads.add(threading.get_ident())
        return super().read(size)


@pytest.mark.parametrize(
    "read",
    [
        lambda file: file.read(),
        lambda file: file.read_row_group(0),
        lambda file: pa.Table.from_batches(file.iter_batches()),
    ],
)
def test_no_thread_of_arrow_holds_a_file_that_python_may_need_to_free_at_exit(read):
    ours, arrows = Watched(), Watched()
    assert read(ParquetFile(ours)) == read(pq.ParquetFile(arrows, pre_buffer=True)) == TABLE
    assert ours.threads == {threading.get_ident()}
    assert arrows.threads > ours.threads
