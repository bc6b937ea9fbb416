"""The call behind `vcray query`."""

import pyarrow as pa

from vcray.api.missing_scores import advising_on_missing_scores
from vcray.errors import UsageError
from vcray.progress import say
from vcray.storage.catalog import tables_of
from vcray.storage.export import TABLE_SUFFIXES, check_new_file, table_bytes
from vcray.storage.record import record_of
from vcray.storage.sql import database, far_dates_as_text
from vcray.storage.stores import PathLike, locate, store_of

_TABLES = """
    SELECT table_name AS "table", string_agg(column_name, ', ' ORDER BY column_index) AS columns
    FROM duckdb_columns() WHERE NOT internal GROUP BY ALL ORDER BY 1
"""


@advising_on_missing_scores()
def query(
    run: PathLike,
    sql: str | None = None,
    output: PathLike | None = None,
    *,
    overwrite: bool = False,
) -> pa.Table:
    """The rows that DuckDB's SQL gives over a run's tables. Without `sql`, a list of those tables.

    `output` names a .csv or .parquet file to write them to. It must be new, unless `overwrite`.
    """
    target = None if output is None else locate(output)
    if target:
        if not target.lower().endswith(TABLE_SUFFIXES):
            raise UsageError(f"{target} should end in .csv or .parquet.")
        check_new_file(target, overwrite=overwrite)
    folder = locate(run)
    record = record_of(folder)
    if not record.finished:
        say("The run has not finished: these are its rows so far.")
    with database(tables_of(folder, record)) as tables:
        rows = tables.ask(_TABLES if sql is None else sql)
    if target:
        written = far_dates_as_text(rows) if target.lower().endswith(".csv") else rows
        store_of(target).write(target, table_bytes(written, target))
    return rows
