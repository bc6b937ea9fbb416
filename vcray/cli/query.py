"""`vcray query`."""

from typing import Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.printing import print_table, printable
from vcray.progress import say


def query(
    run: str,
    sql: str | None = None,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    json: bool = False,
    overwrite: bool = False,
) -> None:
    """Query a run's tables with SQL.

    Args:
        run: The folder of any run or study, local or s3://.
        sql: A query in DuckDB's SQL, in quotes. Leave it out to list the tables and columns.
        output: Write the rows to this .csv or .parquet file, local or s3://.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Replace that file if it is there.
    """
    from vcray.storage.sql import far_dates_as_text

    rows = vcray.query(run, sql, output, overwrite=overwrite)
    if json or output is None:
        print_table(far_dates_as_text(rows), json=json)
    if output is not None:
        (say if json else print)(printable(f"The table of {len(rows):,} rows is in {output}"))
