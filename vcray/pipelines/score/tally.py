"""Counts of rows that workers make apart, and the driver adds up."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from vcray.complexity.metrics import ALWAYS, metric_names

if TYPE_CHECKING:
    import pyarrow as pa

FAILURES_SHOWN = 3
_MOST_EXACT_VALUES, _DECIMALS = 10_000, 3


@dataclass
class Sum:
    """What `+=` adds up field by field."""

    def __iadd__(self, other: Self) -> Self:
        """Take in the other's."""
        for each in fields(self):
            vars(self)[each.name] += getattr(other, each.name)
        return self


class _Values(dict[str, Counter[float]]):
    """For each metric, how often it has each value."""

    def __iadd__(self, other: Mapping[str, Mapping[float, int]]) -> Self:
        for name, counts in other.items():
            self.setdefault(name, Counter()).update(counts)
        return self


@dataclass
class Tally(Sum):
    """All that a summary needs of some rows, in memory that does not grow with their number."""

    scored: int = 0
    away: int = 0
    grey: int = 0
    grey_unknown: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    first_failures: list[str] = field(default_factory=list)
    values: _Values = field(default_factory=_Values)
    damaged: int = 0
    """The files that could not be read."""

    @classmethod
    def of(cls, rows: "pa.Table") -> "Tally":
        """Many values are rounded, to the decimals that a summary prints."""
        tally, names = cls(rows["error"].null_count), rows.column_names
        for failed in rows.select(["image", "error"]).drop_null().to_pylist():
            tally.add_row(failed, ())
        if "away" in names:
            tally.away = int(rows["away"].drop_null().to_numpy().sum())
        if "grey" in names:
            known = rows["grey"].drop_null().to_numpy()
            tally.grey, tally.grey_unknown = int(known.sum()), tally.scored - len(known)
        for name in (name for name in names if name in (*ALWAYS, *metric_names())):
            values = rows[name].drop_null().to_numpy()
            values = values.round(_DECIMALS) if len(values) > _MOST_EXACT_VALUES else values
            distinct, counts = np.unique(values, return_counts=True)
            tally.values[name] = Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
        return tally

    def add_row(self, row: Mapping[str, Any], metrics: Iterable[str]) -> None:
        """Count one more."""
        if error := row["error"]:
            self.failures[error.partition(":")[0]] += 1
            if len(self.first_failures) < FAILURES_SHOWN:
                self.first_failures.append(f"{row['image']}: {error}")
        else:
            self.scored += 1
            self.grey += row.get("grey", False)
            self.values += {name: {row[name]: 1} for name in metrics}
