"""The table of a data set: `captions.parquet`, one row a caption."""

import hashlib
import re

import pyarrow as pa
import pyarrow.parquet as pq

from vcray.errors import VcrayError
from vcray.storage.file import join
from vcray.storage.record import RunRecord
from vcray.storage.stage import finished_record
from vcray.storage.stores import store_of

KIND, TABLE = "split", "captions.parquet"
OWN = re.compile(re.escape(TABLE))
SCHEMA = pa.schema(
    {
        "image": pa.string(),
        "image_id": pa.int64(),
        "caption": pa.string(),
        "distinct_regions": pa.int32(),
        "target": pa.float64(),
        "label": pa.int8(),
        "split": pa.string(),
        "domains": pa.list_(pa.string()),
    }
)


def read_dataset(folder: str) -> tuple[pa.Table, RunRecord]:
    """What `vcray split` wrote."""
    record, store = finished_record(folder, KIND), store_of(folder)
    try:
        file = store.stat(join(folder, TABLE))
        content = pa.BufferReader(store.read(file) if file else b"")
        return pq.ParquetFile(content).read(SCHEMA.names).cast(SCHEMA), record
    except (pa.ArrowException, ValueError) as error:
        raise VcrayError(
            f"{TABLE} in {folder} is missing or damaged. Run `vcray split` with --overwrite."
        ) from error


def write_table(location: str, table: pa.Table) -> None:
    """Publish a table whole, as one Parquet file."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    store_of(location).write(location, sink.getvalue().to_pybytes())


def digest(table: pa.Table) -> str:
    """Tells tables apart by their values, whichever version of Arrow wrote them."""
    hashed = hashlib.sha256()
    for column in table.columns:
        for start in range(0, len(column), 100_000):
            hashed.update(ascii(column.slice(start, 100_000).to_pylist()).encode())
    return hashed.hexdigest()
