"""The Python calls that read a run: report, query and select."""

from typing import Any

import pyarrow as pa

from vcray.errors import UsageError
from vcray.pipelines.missing_scores import advising_on_missing_scores
from vcray.pipelines.select.run import select_run
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.settings import KeepFormatSettings, SelectSettings
from vcray.progress import say
from vcray.reports import render
from vcray.reports.frame import is_report
from vcray.storage.catalog import tables_of
from vcray.storage.export import TABLE_SUFFIXES, check_new_file, table_bytes
from vcray.storage.file import join
from vcray.storage.record import record_of
from vcray.storage.report_files import check_replaceable, write_report_files
from vcray.storage.run_folder import REPORT, RunFolder
from vcray.storage.sql import database, far_dates_as_text
from vcray.storage.stores import PathLike, locate, store_of

_TABLES = """
    SELECT table_name AS "table", string_agg(column_name, ', ' ORDER BY column_index) AS columns
    FROM duckdb_columns() WHERE NOT internal GROUP BY ALL ORDER BY 1
"""


def report(run: PathLike, output: PathLike | None = None, *, scores: PathLike | None = None) -> str:
    """Write a run's page, as one HTML file that works offline, and return where it is.

    By default that is `_report.html` in the run. No file is replaced but an earlier report.
    A grid's tables and figures also go to a folder beside it, named like `_report_files`.
    For an importance run on COCO, `scores` names a score run or a table of the same images.
    """
    folder = RunFolder(run)
    location = join(folder.location, REPORT) if output is None else locate(output)
    check_replaceable(location, "report", is_report)
    html, files = render(folder, None if scores is None else locate(scores))
    if files:
        say(f"The tables and figures are in {write_report_files(location, files)}")
    store_of(location).write(location, html.encode())
    return location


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


@advising_on_missing_scores()
def select(
    run: PathLike,
    output: PathLike | None = None,
    *,
    coco: PathLike | None = None,
    table: PathLike | None = None,
    **settings: Any,
) -> Selection:
    """Pick images from a score run. Further keywords are the options of `vcray select`.

    `output` is a new .txt, .csv or .parquet file, a .json file for the part of the annotation file
    `coco` that is about these images, or else a folder: for copies, or with `keep_format=True` for
    the kind of data set that they came from. `table` is your own, with a row for each image and
    further columns for `by` and `match`.
    """
    given = KeepFormatSettings.model_fields.keys() & settings
    keeping = KeepFormatSettings.of(**{name: settings.pop(name) for name in given})
    chosen = SelectSettings.of(**settings)
    return select_run(run, output, chosen, keeping, coco=coco, table=table, describe=_describe)


def _describe(selection: Selection) -> dict[str, bytes]:
    from vcray.reports.selection import files_beside  # Slow to import, and only a folder needs it.

    return files_beside(selection)
