"""Parquet files with only the picked rows: Hugging Face's shards, and img2dataset's tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vcray.datasets.subsets.picks import Picks, with_scores
from vcray.errors import VcrayError
from vcray.storage.file import File
from vcray.storage.parquet import DAMAGE, ParquetFile, encoded
from vcray.storage.stores import find_if_there, store_of

_BUFFER_BYTES, _BYTES_AT_ONCE, _MOST_BYTES_IN_A_GROUP = 1 << 20, 8 << 20, 64 << 20


def write_parquet(output: BinaryIO, parts: Sequence[Picks]) -> None:
    """The picked rows with their scores, in row groups as long as those they came from."""
    schemas, length = [], 1
    for picks in parts:
        with opened(picks.file) as table:
            schemas.append(table.schema_arrow)
            length = max(length, table.metadata.row_group(0).num_rows)
    empty = joined([schema.empty_table() for schema in schemas], parts)
    tables = (
        with_scores(joined([empty, rows], parts), scores)
        for picks in parts
        for rows, scores in _picked_rows(picks)
    )
    with _writer(output, with_scores(empty, parts[0].scores[:0])) as writer:
        for group in _row_groups(tables, length):
            writer.write_table(group)


def _writer(output: BinaryIO, empty: pa.Table) -> pq.ParquetWriter:
    """Bytes are stored as they are, since images do not shrink."""
    others = [
        column.path
        for column in pq.read_metadata(pa.BufferReader(encoded(empty))).schema
        if (column.physical_type, column.logical_type.type) != ("BYTE_ARRAY", "NONE")
    ]
    return pq.ParquetWriter(
        output,
        empty.schema,
        compression=dict.fromkeys(others, "snappy"),
        use_dictionary=others,
        write_statistics=others,
    )


def table_beside(parts: Sequence[Picks], notes: list[str]) -> pa.Table | None:
    """The rows of the picked samples, if the tars have img2dataset's tables beside them."""
    tables, scores = [], []
    for picks in parts:
        if not (file := find_if_there(name_beside(picks.file.location))):
            continue
        with opened(file) as table:
            if "key" not in table.schema_arrow.names:
                notes.append(f"{file.location} was left out: it has no column key to cut it by.")
                continue
            rows = table.read()
        places = pc.index_in(rows["key"].cast(pa.string()), picks.rows["sample"])
        tables.append(rows.filter(places.is_valid()))
        scores.append(picks.scores.take(places.drop_null()))
    return with_scores(joined(tables, parts), pa.concat_tables(scores)) if tables else None


def name_beside(tar: str) -> str:
    """That of img2dataset's table."""
    return tar.removesuffix(".gz").rpartition(".")[0] + ".parquet"


def _picked_rows(picks: Picks) -> Iterator[tuple[pa.Table, pa.Table]]:
    """A few rows at a time, with their scores. A row group without any is not read."""
    places, start = picks.samples(), 0
    wanted, scores = np.array(list(map(int, places))), picks.scores.take(list(places.values()))
    with opened(picks.file) as table:
        for number in range(table.num_row_groups):
            group = table.metadata.row_group(number)
            at, start = start, start + group.num_rows
            if np.searchsorted(wanted, at) == np.searchsorted(wanted, start):
                continue
            length = max(1, _BYTES_AT_ONCE * group.num_rows // max(1, group.total_byte_size))
            for batch in table.iter_batches(length, [number]):
                first, last = np.searchsorted(wanted, (at, at + len(batch)))
                yield pa.table(batch).take(wanted[first:last] - at), scores[first:last]
                at += len(batch)


def _row_groups(tables: Iterable[pa.Table], length: int) -> Iterator[pa.Table]:
    held = None
    for table in filter(len, tables):
        held = pa.concat_tables([held, table]) if held else table
        while len(held) >= length or (held and held.nbytes >= _MOST_BYTES_IN_A_GROUP):
            yield held[:length]
            held = held[length:]
    if held:
        yield held


def joined(tables: list[pa.Table], parts: Sequence[Picks]) -> pa.Table:
    """A column may be missing from some shards, or be all null there."""
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise unlike_columns(parts, error) from None


def unlike_columns(parts: Sequence[Picks], error: Exception) -> VcrayError:
    """The error for shards that cannot be joined."""
    return VcrayError(
        f"The shards beside {parts[0].file.location} have unlike columns: {error}. "
        "Give --keep-shards, and a new folder."
    )


@contextmanager
def opened(file: File) -> Iterator[ParquetFile]:
    """A table of the user's, whose damage is an expected error."""
    try:
        with store_of(file.location).open_file(file, streaming=False) as stored:
            yield ParquetFile(stored, buffer_size=_BUFFER_BYTES)
    except DAMAGE as error:
        raise VcrayError(f"Cannot read {file.location}: {error}") from error
