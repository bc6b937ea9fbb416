"""What the readers of a score run have to know: its columns, and the names of its files."""

import re
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from vcray.storage.record import RunRecord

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
        "away": pa.bool_(),
        "grey": pa.bool_(),
        "digest": pa.string(),
    }
)
TABLE_FILE = re.compile(r"(part|scores)-[0-9a-f-]{16,}\.parquet")
HEAD_FILE = "_head-{}.json"

_PAPERS = ("regions", "distinct_regions", "complexity", "grey")
_OF_FORMAT_1: dict[str, Any] = {"profiles": "ignore", "only": ["distinct_regions"]}


def schema_with(metrics: Collection[str]) -> pa.Schema:
    """The columns of a run with just these metrics. `distinct_regions` brings the paper's."""
    own = (field for field in SCHEMA if field.name not in _PAPERS or "distinct_regions" in metrics)
    further = (pa.field(name, pa.float64()) for name in metrics if name not in _PAPERS)
    return pa.schema([*own, *further])


def settings_in(record: RunRecord) -> dict[str, Any]:
    """A score run's settings, with those that its format left unsaid."""
    return (_OF_FORMAT_1 if record.format_version == 1 else {}) | record.settings
