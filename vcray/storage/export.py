"""Rows as a file that users take elsewhere: CSV that is safe in a spreadsheet, or Parquet."""

import io
import json
from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from vcray.errors import UsageError, VcrayError
from vcray.storage.nesting import refuse_inside_run
from vcray.storage.stores import store_of

TABLE_SUFFIXES = (".csv", ".parquet")
_FORMULA = r"(\s*[=+\-@]|[\t\r])"


def check_new_file(location: str, *, overwrite: bool = False) -> None:
    """Refuse a place inside a run, or where something is."""
    refuse_inside_run(location)
    if (there := store_of(location).stat(location)) and (there.is_folder or not overwrite):
        raise VcrayError(f"{location} is there already. Choose another name, or remove it.")


def table_bytes(table: pa.Table, name: str) -> bytes:
    """The content of a file of this name, which ends in one of `TABLE_SUFFIXES`."""
    write_rows(content := io.BytesIO(), name, table.schema, [table])
    return content.getvalue()


def write_rows(file: BinaryIO, name: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    """As `table_bytes`, for rows that come a few at a time."""
    if name.lower().endswith(".parquet"):
        try:
            with pq.ParquetWriter(
                file, schema, compression="zstd", write_page_checksum=True
            ) as out:
                for table in tables:
                    out.write_table(table)
        except pa.ArrowNotImplementedError as error:
            raise UsageError(f"Parquet cannot hold a column, so cast it. {error}") from None
        return
    titles = as_cells(pa.array(schema.names)).to_pylist()
    for number, table in enumerate(tables):
        options = pyarrow.csv.WriteOptions(include_header=number == 0)
        pyarrow.csv.write_csv(pa.table(list(map(as_cells, table.columns)), titles), file, options)


def without_guards(texts: pa.Table) -> pa.Table:
    """Text from a CSV file, as it was before `table_bytes` kept a spreadsheet from running it."""
    columns = [pc.replace_substring_regex(column, f"^'{_FORMULA}", r"\1") for column in texts]
    return pa.table(columns, texts.column_names)


def as_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that a spreadsheet would run gets a leading apostrophe. Lists are written as JSON."""
    kind = column.type
    if pa.types.is_nested(kind):
        values = column.to_pylist()
        texts = [v if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in values]
        return pa.array(texts, pa.large_string())
    if pa.types.is_primitive(kind) and not pa.types.is_interval(kind):
        return column
    if not pa.types.is_string(kind):
        column = pa.array([v if v is None else str(v) for v in column.to_pylist()], pa.string())
    return pc.replace_substring_regex(column, f"^{_FORMULA}", r"'\1")
