"""Entries as an Arrow table, which holds millions in little memory and travels to workers."""

from collections.abc import Iterable
from itertools import islice

import pyarrow as pa

from vcray.datasets.images.entry import Entry

_TYPES = {str: pa.string(), str | None: pa.string(), int: pa.int64(), bytes: pa.binary()}
_REPEATED = {"kind", "path", "file_version", "error"}
_SCHEMA = pa.schema(
    {
        name: pa.dictionary(pa.int32(), _TYPES[kind]) if name in _REPEATED else _TYPES[kind]
        for name, kind in Entry.__annotations__.items()
    }
)
_CHUNK = 20_000


def to_table(entries: Iterable[Entry]) -> pa.Table:
    """Pack entries, a chunk at a time."""
    remaining, batches = iter(entries), []
    while chunk := list(islice(remaining, _CHUNK)):
        batches.append(pa.record_batch(list(zip(*chunk, strict=True)), schema=_SCHEMA))
    return pa.Table.from_batches(batches, _SCHEMA)


def from_table(table: pa.Table) -> list[Entry]:
    """Unpack entries, ignoring other columns."""
    columns = (table[name].to_pylist() for name in Entry._fields)
    return [Entry(*values) for values in zip(*columns, strict=True)]
