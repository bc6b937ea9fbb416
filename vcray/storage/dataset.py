"""The table of a data set: `captions.parquet`, one row a caption."""

import hashlib
import re

import pyarrow as pa

from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder

KIND, NAME = "split", "captions"
TABLE = f"{NAME}.parquet"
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
    run = RunFolder(folder)
    record = run.finished_record(KIND)
    return run.read_table(NAME).select(SCHEMA.names).cast(SCHEMA), record


def digest(table: pa.Table) -> str:
    """Tells tables apart by their values, whichever version of Arrow wrote them."""
    hashed = hashlib.sha256()
    for column in table.columns:
        for start in range(0, len(column), 100_000):
            hashed.update(ascii(column.slice(start, 100_000).to_pylist()).encode())
    return hashed.hexdigest()
