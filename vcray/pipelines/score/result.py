"""What scoring returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from vcray.pipelines.score.summary import SUMMARISED, Summary


@dataclass(frozen=True)
class ScoreResult:
    """One row an image, failed ones too, and their summary."""

    table: pa.Table = field(repr=False)
    summary: Summary

    @classmethod
    def of(
        cls, table: pa.Table, passed_over: Mapping[str, int], seconds: float, kept: int = 0
    ) -> "ScoreResult":
        """Summarise a table."""
        scores = {name: table[name].drop_null().to_numpy() for name in SUMMARISED}
        errors = table["error"].drop_null().to_pylist()
        return cls(table, Summary.of(scores, errors, passed_over, seconds, kept))
