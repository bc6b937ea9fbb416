"""SQL over tables on disk or S3. DuckDB reads them through vcray's stores, not an extension."""

import re
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, BinaryIO

import duckdb
import pyarrow as pa
from fsspec import AbstractFileSystem

from vcray.errors import UsageError, VcrayError
from vcray.storage.catalog import Source
from vcray.storage.file import File
from vcray.storage.stores import store_of

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
}
_QUERIES = {"SELECT", "MULTI"}  # DESCRIBE, SHOW and SUMMARIZE are the first, PIVOT is the second.
_ALIAS = re.compile(r"vcray://(\d+)")


class Database:
    """Named tables, of which a query reads only the columns and row groups that it needs."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, tables: Mapping[str, Source]) -> None:
        self._connection, self._files, self._names = connection, _Files(), list(tables)
        connection.register_filesystem(self._files)
        # A column in one read, and not a page at a time: on S3 each read is a request.
        connection.execute("SET prefetch_all_parquet_files = true; SET enable_progress_bar = false")
        for name, source in tables.items():
            self.define(name, source)

    def define(self, name: str, source: Source | str) -> None:
        """Add or replace a table. Text is a query over the others."""
        with self._explaining():
            if isinstance(source, str):
                self._connection.sql(source).create_view(name)
            elif isinstance(source, list):
                aliases = list(map(self._files.add, source))
                self._connection.read_parquet(aliases, union_by_name=True).create_view(name)
            else:
                self._connection.from_arrow(source).create_view(name)

    def ask(self, sql: str, *values: object) -> pa.Table:
        """The rows of one query, with `values` for its question marks."""
        with self._explaining():
            statements = self._connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type.name not in _QUERIES:
                raise UsageError("The SQL should be one query, such as SELECT: runs are only read.")
            return _plain(self._connection.sql(sql, params=values or None).to_arrow_table())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            raise self._files.failure or self._explain(error) from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # By Ctrl-C.
                raise KeyboardInterrupt from None
            raise

    def _explain(self, error: duckdb.Error) -> VcrayError:
        text = " ".join(str(error).partition("\n\nLINE ")[0].split())
        if "extension" in text and re.search(r"INSTALL \w+", text):
            return UsageError(
                "This SQL needs one of DuckDB's extensions, and vcray downloads none. "
                "It can read the run's tables and local files."
            )
        if missing := re.search(r"Table with name (.+?) does not exist", text):
            names = ", ".join(self._names) or "none yet"
            return UsageError(f"There is no table {missing[1]}. The run's tables: {names}.")
        if alias := _ALIAS.search(text):
            location = self._files.find(alias[0]).location
            return VcrayError(f"{location} is damaged. Run its command again.")
        is_mistake = isinstance(error, duckdb.ProgrammingError | duckdb.DataError)
        return (UsageError if is_mistake else VcrayError)(text)


@contextmanager
def database(tables: Mapping[str, Source]) -> Iterator[Database]:
    """Open these tables. What does not fit in memory spills to a temporary folder."""
    with (
        tempfile.TemporaryDirectory(prefix="vcray-") as spill,
        duckdb.connect(config=_SETTINGS | {"temp_directory": spill}) as connection,
    ):
        yield Database(connection, tables)


def far_dates_as_text(table: pa.Table) -> pa.Table:
    """A column with a date that Python cannot hold, such as infinity, as DuckDB writes it."""
    for number, field in enumerate(table.schema):
        if pa.types.is_temporal(field.type) or pa.types.is_nested(field.type):
            try:
                table[number].to_pylist()
            except OverflowError:
                with database({"far": pa.table({"value": table[number]})}) as tables:
                    text = tables.ask("SELECT value::VARCHAR FROM far")[0]
                table = table.set_column(number, field.name, text)
    return table


def quoted(name: str) -> str:
    """A column's or table's name, as SQL."""
    return '"' + name.replace('"', '""') + '"'


def _plain(table: pa.Table) -> pa.Table:
    """DuckDB sums integers into decimals, and lets two columns share a name. Readers do neither."""
    columns: dict[str, pa.ChunkedArray] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_decimal(column.type):
            try:
                column = column.cast(pa.float64() if column.type.scale else pa.int64())
            except pa.ArrowInvalid:
                column = column.cast(pa.float64())
        names = (f"{name}_{number}" if number else name for number in range(len(columns) + 1))
        columns[next(free for free in names if free not in columns)] = column
    return pa.table(columns)


class _Files(AbstractFileSystem):  # type: ignore[misc]
    """Files under numbers, so that DuckDB takes no part of a path for a pattern or a partition."""

    protocol = "vcray"
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self._known: list[File] = []
        self.failure: Exception | None = None  # DuckDB would bury it in a traceback.

    def add(self, file: File) -> str:
        self._known.append(file)
        return f"vcray://{len(self._known) - 1}"

    def find(self, path: str) -> File:
        return self._known[int(self._strip_protocol(path))]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "size": self.find(path).size, "type": "file"}

    def modified(self, _path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> "_Watched":
        with self.watching():
            file = self.find(path)
            return _Watched(store_of(file.location).open_file(file, streaming=False), self)

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            self.failure = VcrayError("The run changed while it was being read. Try again.")
            raise
        except (OSError, VcrayError) as error:
            self.failure = error
            raise


class _Watched:
    """An open file that notes why a read failed. Threads share it, each at its own place."""

    def __init__(self, file: BinaryIO, files: _Files) -> None:
        self._file, self._files, self.close = file, files, file.close
        self._thread, self._lock = threading.local(), threading.Lock()

    def seek(self, offset: int) -> None:
        self._thread.place = offset

    def tell(self) -> int:
        return int(getattr(self._thread, "place", 0))

    def read(self, size: int) -> bytes:
        with self._files.watching(), self._lock:
            self._file.seek(self.tell())
            content = self._file.read(size)
        self.seek(self.tell() + len(content))
        return content
