"""What the readers of a score run have to know: its columns, and the names of its files."""

import re
from collections.abc import Iterable

import pyarrow as pa

from vcray.storage.file import join
from vcray.storage.stores import read_if_there

SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "image": pa.string(),
        "image_id": pa.int64(),
        "width": pa.int32(),
        "height": pa.int32(),
        "regions": pa.int32(),
        "distinct_regions": pa.int32(),
        "complexity": pa.float64(),
        "error": pa.string(),
        "size": pa.int64(),
        "version": pa.string(),
    }
)
TABLE_FILE = re.compile(r"(part|scores)-[0-9a-f-]{16,}\.parquet")
ARCHIVE_INDEX = "_archives.zip"


def schema_with(metrics: Iterable[str]) -> pa.Schema:
    """The columns of a run that has these further metrics."""
    return pa.schema([*SCHEMA, *(pa.field(name, pa.float64()) for name in metrics)])


def read_archive_index(folder: str) -> bytes:
    """What `ScoreFolder.write_archive_index` was last given, or nothing."""
    return read_if_there(join(folder, ARCHIVE_INDEX)) or b""
