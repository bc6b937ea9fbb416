"""`vcray select`."""

import sys
from contextlib import nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.printing import print_table, printable, printable_lines
from vcray.pipelines.select.settings import KeepFormatSettings, SelectSettings

if TYPE_CHECKING:
    import pyarrow as pa


def select(
    run: str,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    coco: str | None = None,
    table: str | None = None,
    json: bool = False,
    settings: Annotated[SelectSettings, Parameter(name="*", group="Which")] = SelectSettings(),
    keeping: Annotated[
        KeepFormatSettings, Parameter(name="*", group="As a data set")
    ] = KeepFormatSettings(),
) -> None:
    """Pick images by their scores: list them, copy them, or write them as a data set.

    Args:
        run: A score run or a study, local or s3://.
        output: A new .txt list, .csv or .parquet table, or else a folder for copies and scores.
        coco: A COCO annotation file, whose part about the picked images goes to -o NEW.json,
            or with --keep-format into the folder.
        table: Your own CSV, xlsx or Parquet, with a row for each image, for --by and --match.
        json: Print the rows as JSON Lines, and nothing else.
    """
    selection = vcray.select(run, output, coco=coco, table=table, **dict(settings), **dict(keeping))
    if json:
        for rows in selection.rows:
            print_table(rows, json=True)
    elif output is None:
        for paths in selection.lines():
            print(printable_lines(paths) if sys.stdout.isatty() else paths, end="", flush=True)
    where = "" if output is None else f" They are in {output}"
    with nullcontext() if where and not json else redirect_stdout(sys.stderr):
        if selection.balance is not None:
            print_table(_rounded(selection.balance), json=False)
        print(printable(selection.summary + where))


def _rounded(balance: "pa.Table") -> "pa.Table":
    """A good match differs by so little that it would be printed with more decimals."""
    differences = balance["difference"].to_numpy().round(3) + 0  # Without a sign on 0.
    return balance.set_column(balance.column_names.index("difference"), "difference", [differences])
