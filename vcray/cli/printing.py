"""Results on standard output: as text that is safe for a terminal, in columns, or as JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_AT_ONCE = 10_000


def printable(text: str) -> str:
    """Escape what a terminal would act on, so that a file's name stays text."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    """One JSON object a line. JSON has no NaN or infinity, so these are null."""
    encode = json.JSONEncoder(allow_nan=False, default=str).encode
    for row in rows:
        try:
            print(encode(row))
        except ValueError:
            print(encode(json.loads(json.dumps(row, default=str), parse_constant=lambda _: None)))


def printable_lines(text: str) -> str:
    """As `printable`, but line ends stay."""
    return "\n".join(map(printable, text.split("\n")))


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


def print_table(table: "pa.Table", *, json: bool) -> None:
    """As JSON Lines, or in columns with numbers to the right."""
    from pyarrow import types

    align = "".join(
        ">" if types.is_integer(kind) or types.is_floating(kind) else "<"
        for kind in table.schema.types
    )
    for start in range(0, len(table) or 1, _ROWS_AT_ONCE):
        rows = table.slice(start, _ROWS_AT_ONCE).to_pylist()
        if json:
            print_json(rows)
        else:
            lines = [list(map(_cell, row.values())) for row in rows]
            print_columns(lines if start else [table.column_names, *lines], align)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.01 else f"{value:.3f}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "-" if value is None else printable(str(value))
