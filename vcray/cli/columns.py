"""Rows of text, lined up."""

from collections.abc import Sequence

from vcray.cli.printing import printable


def print_columns(rows: Sequence[Sequence[str]], align: str) -> None:
    """`align` has a `<` or a `>` for each column. A last column to the left is never padded."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if align[-1] == "<":
        widths[-1] = 1
    for row in rows:
        cells = (
            f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)
        )
        print(printable("  ".join(cells).rstrip()))
