"""Entries as Arrow tables, and a listing of any length as blocks of them."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vcray.datasets.images.entry import Entry, escaped
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.tars import KINDS as TARS
from vcray.storage.blocks import Block
from vcray.storage.score_folder import Scratch

_TYPES = {str: pa.large_string(), int: pa.int64(), bytes: pa.binary()}
_REPEATED = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema(
    {name: _TYPES.get(kind) for name, kind in Entry.__annotations__.items()}
    | dict.fromkeys(["kind", "file_version", "error"], _REPEATED)
    | {"path": pa.dictionary(pa.int32(), pa.binary())}
)
_ROWS_AT_ONCE = 20_000
# What an archive is taken to hold until it is opened. A new tar's images are never all in memory.
_BYTES_A_MEMBER, _BYTES_A_MEMBER_OF_A_TAR = 2 << 10, 32 << 10


class Files(NamedTuple):
    """The images and archives of a run's inputs. The column `input` says which input has each."""

    blocks: list[Block]
    images: Counter[str]
    """For each input, how many are files of their own."""
    archives: Counter[str]
    digest: str
    """Changes if a file is added, changed, renamed or removed."""


def list_files(listing: Listing, scratch: Scratch) -> Files:
    """Stream the inputs' files to the scratch. No archive is opened."""
    blocks, images, archives, digest = [], Counter[str](), Counter[str](), hashlib.sha256()
    found = listing.files()
    while chunk := list(islice(found, _ROWS_AT_ONCE)):
        entries, members = [], np.zeros(len(chunk))
        for number, (location, file, name, kind) in enumerate(chunk):
            entry = Entry.of(file, name, kind)
            (images if kind == "image" else archives)[location] += 1
            if kind != "image":
                entry = entry._replace(detail=escaped(name))
                each = _BYTES_A_MEMBER_OF_A_TAR if kind in TARS else _BYTES_A_MEMBER
                members[number] = file.size / each
            entries.append(entry)
        digest.update(repr(entries).encode())
        inputs = {location: number for number, location in enumerate(listing.counts)}
        table = to_table(entries).append_column("input", [[inputs[item[0]] for item in chunk]])
        blocks.append(scratch.put(table, members))
    return Files(blocks, images, archives, digest.hexdigest())


def to_table(entries: Iterable[Entry]) -> pa.Table:
    """Pack entries, some thousands at a time."""
    remaining, batches = iter(entries), []
    while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
        batches.append(pa.record_batch(list(zip(*chunk, strict=True)), schema=_SCHEMA))
    return pa.Table.from_batches(batches, _SCHEMA)


def from_table(table: pa.Table) -> list[Entry]:
    """Unpack entries, ignoring other columns."""
    columns = (table[name].to_pylist() for name in Entry._fields)
    return [Entry(*values) for values in zip(*columns, strict=True)]
