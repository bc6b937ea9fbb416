"""Rows of the scores table, printed as they come."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from vcray.cli.printing import printable
from vcray.complexity.metrics import leading_first

if TYPE_CHECKING:
    from vcray.complexity.reference import Reference


class _Column(NamedTuple):
    title: str
    width: int
    metric: str
    text: Callable[[Any], str]


class ScoreRows:
    """Columns whose widths do not depend on the rows. What `perceived` means stands beside it."""

    def __init__(self, metrics: Iterable[str], reference: "Reference | None") -> None:
        self._columns = [
            _Column(name, max(len(name), 6), name, _number) for name in leading_first(metrics)
        ]
        if reference:
            width = len(reference.share(1))
            self._columns.insert(1, _Column("busier than", width, "perceived", reference.share))
        self._has_begun = False

    def print_row(self, row: Mapping[str, Any]) -> None:
        """An image's scores, or why it has none. The first row comes under a line of titles."""
        if not self._has_begun:
            self._print([column.title for column in self._columns], "image")
            self._has_begun = True
        cells = ["-" if row[c.metric] is None else c.text(row[c.metric]) for c in self._columns]
        self._print(cells, f"{row['image']}  ({row['error']})" if row["error"] else row["image"])

    def _print(self, cells: list[str], name: str) -> None:
        padded = (cell.rjust(c.width) for cell, c in zip(cells, self._columns, strict=True))
        print(printable("  ".join([*padded, name])))


def _number(value: float) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value)
