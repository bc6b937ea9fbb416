"""SQL over tables on disk or S3. DuckDB reads them through vcray's stores, not an extension."""

import glob
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import duckdb
import pyarrow as pa

from vcray.errors import MissingColumnError, UsageError, VcrayError
from vcray.storage.catalog import Source
from vcray.storage.run_folder import damage_at
from vcray.storage.spool import Spool
from vcray.storage.sql_files import ONLY_READS, PREFIX, Files

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
}
# A column in one read, and not a page at a time: on S3 each read is a request. DuckDB has no
# setting that allows a file to be read but not written, so it gets no files but those of `Files`.
_LOCKED_SETTINGS = f"""
    SET prefetch_all_parquet_files = true;
    SET enable_progress_bar = false;
    SET allowed_directories = ['{PREFIX}'];
    SET enable_external_access = false;
    SET lock_configuration = true;
"""
_ROWS = duckdb.ExpectedResultType.QUERY_RESULT
_ROWS_AT_ONCE = 50_000
_ALIAS = re.compile(PREFIX + r"\d+")
_REFUSED_FILE = re.compile(r'Cannot access file "(.*)" - file system operations')


class Database:
    """Named tables, of which a query reads only the columns and row groups that it needs."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, tables: Mapping[str, Source]) -> None:
        self._connection, self._files, self._names = connection, Files(), list(tables)
        connection.register_filesystem(self._files)
        connection.execute(_LOCKED_SETTINGS)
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
            return _plain(self._query(sql, values).to_arrow_table())

    def spool(self, sql: str) -> Spool:
        """The rows of one query, of which there may be too many to hold."""
        with self._explaining():
            reader = self._query(sql, ()).to_arrow_reader(_ROWS_AT_ONCE)
            try:
                return Spool(reader.schema, reader)
            except OSError as error:  # Arrow passes on only the text of DuckDB's error.
                raise duckdb.Error(str(error)) from None

    def _query(self, sql: str, values: tuple[object, ...]) -> duckdb.DuckDBPyRelation:
        statements = self._connection.extract_statements(sql)
        if len(statements) != 1 or _ROWS not in statements[0].expected_result_type:
            raise UsageError(ONLY_READS)
        return self._bind(sql, values)

    def _bind(self, sql: str, values: tuple[object, ...]) -> duckdb.DuckDBPyRelation:
        """Each local file that DuckDB is refused gets the name under which `Files` reads it."""
        bind = partial(self._connection.sql, params=values or None)
        while True:
            try:
                return bind(sql)
            except duckdb.PermissionException as error:
                name = _refused_file(error)
            path = os.path.abspath(os.path.expanduser(name))
            if not (os.path.exists(path) or glob.glob(path, recursive=True)):
                raise UsageError(f"There is no local file {name}. {ONLY_READS}")
            before, after = _around_file(name, sql, bind)
            sql = before + _literal(PREFIX + path) + after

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
        if missing := re.search(r'column (?:named )?"(\w+)"', text):
            return MissingColumnError(text, missing[1])
        if alias := _ALIAS.search(text):
            return damage_at(self._files.file_at(alias[0]).location)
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


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _refused_file(error: duckdb.Error) -> str:
    """Whatever else DuckDB's settings forbid is an attempt to write."""
    if not (refused := _REFUSED_FILE.search(str(error))):
        raise UsageError(ONLY_READS) from None
    return refused[1]


def _around_file(name: str, sql: str, bind: Callable[[str], object]) -> tuple[str, str]:
    """The SQL before and after the place where it names this file.

    The same text may stand as a value too, as in SELECT 'a.csv' AS file FROM 'a.csv'. The right
    place is the one where DuckDB, given another name, is refused that other file.
    """
    spellings = "|".join(map(re.escape, (_literal(name), quoted(name), name)))
    other = f"elsewhere/{name}"
    for place in re.finditer(spellings, sql):
        before, after = sql[: place.start()], sql[place.end() :]
        try:
            bind(before + _literal(other) + after)
        except duckdb.Error as error:
            if isinstance(error, duckdb.PermissionException) and _refused_file(error) == other:
                return before, after
    raise UsageError(f"Write the name of the file {name} in full, between single quotes.")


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
