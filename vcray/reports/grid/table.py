"""One table, for a page, a spreadsheet and a paper."""

from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from vcray.reports.grid.results import Value
from vcray.storage.export import table_bytes

CellValue = str | int | float | Value | None

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}", "\n": " ", "\r": " ", "\u2013": "--", "±": r"$\pm$"}
)


class Column(NamedTuple):
    """`name` is for a CSV file, and `title`, under `group`, is for people."""

    name: str
    title: str
    group: str = ""
    decimals: int = 3
    has_interval: bool = False

    def show(self, entry: CellValue) -> tuple[str, str]:
        """The entry, and in smaller print its spread over seeds, or else its interval."""
        form = f".{self.decimals}f"
        if isinstance(entry, Value):
            if entry.spread or (entry.spread == 0 and self.has_interval):
                return format(entry.mean, form), f"± {entry.spread:{form}}"
            interval = f"{entry.low:{form}} to {entry.high:{form}}"
            return format(entry.mean, form), interval * (self.has_interval and entry.has_interval)
        if entry is None or isinstance(entry, str):
            return entry or "\u2013", ""
        return format(entry, "," if isinstance(entry, int) else form), ""


class PaperTable(NamedTuple):
    """`name` is that of its files."""

    name: str
    title: str
    columns: list[Column]
    rows: list[list[CellValue]]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each heading over several columns, and how many."""
        return [(name, len(list(run))) for name, run in groupby(c.group for c in self.columns)]

    @property
    def shown(self) -> list[list[tuple[str, str]]]:
        """The rows as text."""
        return [list(map(Column.show, self.columns, row, strict=True)) for row in self.rows]

    def csv(self) -> bytes:
        """Unrounded. A figure of ours has `_low` and `_high`, and `_sd` if seeds repeat it."""
        columns: dict[str, list[Any]] = {}
        for at, column in enumerate(self.columns):
            entries = [row[at] for row in self.rows]
            values = [entry if isinstance(entry, Value) else None for entry in entries]
            columns[column.name] = [
                v.mean if v else e for v, e in zip(values, entries, strict=True)
            ]
            for end, field in (("low", "low"), ("high", "high"), ("sd", "spread")):
                parts = [value and getattr(value, field) for value in values]
                if any(part is not None for part in parts):
                    columns[f"{column.name}_{end}"] = parts
        return table_bytes(pa.table(columns), ".csv")

    def latex(self) -> bytes:
        """A `tabular` for the booktabs package. Intervals are left to the CSV, to fit a page."""
        groups = [rf"\multicolumn{{{n}}}{{c}}{{{g.translate(_LATEX)}}}" for g, n in self.groups]
        rules, start = "", 1
        for group, width in self.groups:
            rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" * bool(group)
            start += width
        rows = [[text + f" {small}" * ("±" in small) for text, small in row] for row in self.shown]
        header, *body = (
            " & ".join(text.translate(_LATEX) for text in row) + r" \\"
            for row in ([column.title for column in self.columns], *rows)
        )
        lines = [
            f"% {self.title.translate(_LATEX)}. Needs \\usepackage{{booktabs}}.",
            rf"\begin{{tabular}}{{l{'r' * (len(self.columns) - 1)}}}",
            r"\toprule",
            " & ".join(groups) + r" \\",
            *(rules, header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""),
        ]
        return "\n".join(lines).encode()
