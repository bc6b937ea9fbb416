"""Rows of the scores table, printed as they come."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vcray.cli.printing import printable


def print_scores(
    rows: Iterable[Mapping[str, Any]], *, header: bool = True, metrics: Sequence[str] = ()
) -> None:
    """In columns whose widths do not depend on the rows."""
    names = ["distinct_regions", "regions", "complexity", *metrics]
    line = "  ".join([*(f"{{:>{max(len(name), 6)}}}" for name in names), "{}"]).format
    if header:
        print(line(*names, "image"))
    for row in rows:
        if row["error"]:
            print(printable(line(*"-" * len(names), f"{row['image']}  ({row['error']})")))
        else:
            cells = (f"{row[name]:.3f}" for name in names[2:])
            print(printable(line(row["distinct_regions"], row["regions"], *cells, row["image"])))
