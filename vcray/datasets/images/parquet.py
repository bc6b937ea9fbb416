"""Parquet tables with images in their rows. A column of one row group is a stream."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.table_rows import (
    NAMING_COLUMNS,
    ImageColumn,
    content_at,
    image_columns,
    members_in,
)
from vcray.storage.parquet import ParquetFile

_BUFFER_BYTES, _ROWS_AT_ONCE, _NAMES_AT_ONCE = 1 << 20, 16, 4096


def members(archive: BinaryIO) -> Iterator[Member]:
    """The images. The size of each is the mean of its row group's rows."""
    table = ParquetFile(archive, buffer_size=_BUFFER_BYTES)
    for number, column in enumerate(image_columns(table.schema_arrow)):
        leaves, first_row = _leaves(table), 0
        contents, paths = _leaf(leaves, column, "bytes"), _leaf(leaves, column, "path")
        naming = [leaf for leaf in (paths, *NAMING_COLUMNS) if leaf in leaves]
        for group in range(table.num_row_groups):
            layout = table.metadata.row_group(group)
            chunk = layout.column(leaves.index(contents))
            size = chunk.total_uncompressed_size // max(1, layout.num_rows)
            stream = number * table.num_row_groups + group
            like = Member("", "", size, 0, contents, stream=stream)
            # The bytes are read only where nothing else tells which images are there.
            gaps_matter = column.is_struct or not column.is_alone
            if (column.is_list and not paths) or (gaps_matter and _has_gaps(chunk)):
                batches = table.iter_batches(_ROWS_AT_ONCE, [group], [*naming, contents])
            else:
                batches = table.iter_batches(_NAMES_AT_ONCE, [group], naming)
            yield from members_in(batches, column, first_row, like)
            first_row += layout.num_rows


def reader(archive: BinaryIO) -> Callable[[Entry], bytes]:
    """A function that reads images, in order, holding only a few at a time."""
    table = ParquetFile(archive, buffer_size=_BUFFER_BYTES)
    columns = image_columns(table.schema_arrow)
    stream, cells = -1, enumerate[pa.Scalar](())

    def read(entry: Entry) -> bytes:
        nonlocal stream, cells
        if entry.stream != stream:
            number, group = divmod(stream := entry.stream, table.num_row_groups)
            batches = table.iter_batches(_ROWS_AT_ONCE, [group], [entry.detail])
            cells = enumerate(cell for rows in batches for cell in columns[number].contents(rows))
        return content_at(cells, entry.offset)

    return read


def may_have_paths_alone(table: ParquetFile) -> bool:
    """Whether any struct lacks its bytes. This needs only the description at the file's end."""
    leaves, columns = _leaves(table), image_columns(table.schema_arrow)
    places = [leaves.index(_leaf(leaves, it, "bytes")) for it in columns if it.is_struct]
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    return any(_has_gaps(group.column(at)) for group in groups for at in places)


def _leaves(table: ParquetFile) -> list[str]:
    return [table.schema.column(at).path for at in range(len(table.schema))]


def _leaf(leaves: list[str], column: ImageColumn, field: str) -> str:
    """The path to the images' bytes or paths, or nothing."""
    own = [leaf for leaf in leaves if leaf == column.name or leaf.startswith(f"{column.name}.")]
    if not column.is_struct:
        return min(own, key=len) if field == "bytes" else ""
    return min((leaf for leaf in own if leaf.endswith(f".{field}")), key=len, default="")


def _has_gaps(chunk: pq.ColumnChunkMetaData) -> bool:
    return bool(chunk.statistics and chunk.statistics.null_count)
