"""The Parquet files of a score run, as any process reads and writes them.

Workers publish `part-` files, which end up compacted into `scores-` files. A row that is to replace
a stored one goes into a hidden `_completed-` file, so a reader finds each image once at all times.
"""

import hashlib
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vcray.errors import SupersededError
from vcray.storage.blocks import Block, DamagedFileError, Section, opened, read_group
from vcray.storage.claim import Claim
from vcray.storage.file import File, join
from vcray.storage.stores import store_of
from vcray.system.threads import map_ahead

HIDDEN_FILE = re.compile(r"_completed-(?:(\d+)-)?[0-9a-f-]{16,}")
DROPPED = "dropped"
"""A column of the planned changes: the row with this source is to go."""

_IN_EVERY_FILE = {"source", "image", "image_id", "size", "version", "error"}
_ROWS_PER_GROUP = 100_000
_THREADS = 16


class Survey(NamedTuple):
    """What a stored file holds. A damaged one has no columns."""

    file: File
    columns: list[str]
    blocks: list[Block]


def survey(file: File) -> Survey:
    """Read a file's sources."""
    try:
        with opened(file) as parquet:
            columns, blocks = _columns(parquet), []
            for group in range(parquet.num_row_groups):
                if len(sources := read_group(parquet, group, ["source"])["source"]):
                    blocks.append(Block.of(file, sources, group=group, precedence=generation(file)))
            return Survey(file, columns, blocks)
    except DamagedFileError:
        return Survey(file, [], [])


def generation(file: File) -> int:
    """0 for a file of the table. Each command's hidden files come after the earlier commands'."""
    hidden = HIDDEN_FILE.fullmatch(file.name)
    return int(hidden[1] or 1) if hidden else 0


def row_groups(file: File) -> Iterator[pa.Table]:
    """All of a file's rows."""
    with opened(file) as parquet:
        _columns(parquet)
        yield from (read_group(parquet, group) for group in range(parquet.num_row_groups))


def current_rows(section: Section, schema: pa.Schema) -> pa.Table:
    """In order, the one row that holds for each source: the latest, or else the fullest."""
    wide = pa.schema(
        [
            *(f.with_type(pa.large_string()) if f.type == pa.string() else f for f in schema),
            pa.field(DROPPED, pa.bool_()),
        ]
    )
    tables, precedences = [wide.empty_table()], [np.zeros(0)]
    for block, table in section.tables():
        if block.precedence == 1:  # 0.1.0 wrote its failures there, which replace no score.
            table = table.filter(table["error"].is_null())
        tables.append(conformed(table, wide))
        precedences.append(np.full(len(table), block.precedence))
    rows = pa.concat_tables(tables)
    tables.clear()
    filled = sum(column.is_valid().to_numpy().astype(np.int8) for column in rows.columns)
    keys = pa.table([rows["source"], -np.concatenate(precedences), -filled], ["1", "2", "3"])
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    sources = rows["source"].take(order)
    is_first = np.ones(len(order), bool)
    is_first[1:] = pc.not_equal(sources[1:], sources[:-1])
    del keys, sources
    order = order.filter(is_first & ~flags(rows[DROPPED].take(order)))
    columns = {name: rows[name] for name in schema.names}
    del rows
    return pa.table({name: columns.pop(name).take(order) for name in schema.names})  # One copy.


def conformed(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """With just these columns. One that the rows lack is null, but for `away`, which is false."""
    columns = {
        field.name: rows[field.name].cast(field.type)
        if field.name in rows.column_names
        else pa.nulls(len(rows), field.type)
        for field in schema
    }
    if "away" in columns:
        columns["away"] = columns["away"].fill_null(False)
    return pa.table(columns, schema)


def flags(condition: pa.ChunkedArray) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
    """Where a condition is true, rather than false or null."""
    return np.asarray(condition.fill_null(False), bool)


class Writer(NamedTuple):
    """Changes a run's files from any process, for as long as one command's claim holds."""

    folder: str
    claim: Claim
    schema: pa.Schema
    mark: str
    """In the name of each part that this command publishes."""
    generation: int

    def publish(self, rows: pa.Table, *, replaces: bool = False) -> Block:
        """Store rows as a part."""
        unique = f"{self.mark}-{uuid.uuid4().hex[:16]}"
        name = f"_completed-{self.generation}-{unique}" if replaces else f"part-{unique}.parquet"
        file = self.write(name, self._encoded(rows))
        try:
            self.claim.confirm()
        except SupersededError:  # In an outage, the write may have come after the other's end.
            store_of(self.folder).delete(file.location)
            raise
        return Block.of(file, rows["source"], precedence=generation(file))

    def write_compacted(self, number: int, rows: pa.Table) -> File:
        """The file is named after its content, so writing it again changes nothing."""
        content = self._encoded(rows)
        name = f"scores-{number:05}-{hashlib.sha256(content).hexdigest()[:16]}.parquet"
        there = store_of(self.folder).stat(join(self.folder, name))
        return there if there and there.size == len(content) else self.write(name, content)

    def rewrite(self, file: File, change: Callable[[pa.Table], pa.Table]) -> File:
        """Change each row group of a file. It keeps its name, so that takes one step."""
        content = _encoded(map(change, row_groups(file)))
        return self.write(file.name, content) if content else file

    def write(self, name: str, content: bytes) -> File:
        """Create or replace a file."""
        self.claim.confirm()
        store_of(self.folder).write(location := join(self.folder, name), content)
        return File(location, len(content))

    def delete(self, locations: Iterable[str]) -> None:
        """Remove files."""
        self.claim.confirm()
        list(map_ahead(store_of(self.folder).delete, locations, _THREADS))

    def _encoded(self, rows: pa.Table) -> bytes:
        starts = range(0, len(rows), _ROWS_PER_GROUP)
        return _encoded(conformed(rows.slice(at, _ROWS_PER_GROUP), self.schema) for at in starts)


def _encoded(groups: Iterator[pa.Table]) -> bytes:
    if (first := next(groups, None)) is None:
        return b""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, first.schema, compression="zstd", write_page_checksum=True) as file:
        file.write_table(first)
        for group in groups:
            file.write_table(group)
    return bytes(sink.getvalue().to_pybytes())


def _columns(parquet: pq.ParquetFile) -> list[str]:
    names: list[str] = parquet.schema_arrow.names
    rows = sum(parquet.metadata.row_group(n).num_rows for n in range(parquet.num_row_groups))
    if not set(names) >= _IN_EVERY_FILE or rows != parquet.metadata.num_rows:
        raise pa.ArrowInvalid("Columns or rows are missing.")
    return names
