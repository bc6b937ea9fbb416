"""What scoring returns."""

import base64
import html
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from vcray.complexity.arrays import Doubles
from vcray.complexity.grey import GreyCount
from vcray.complexity.metrics import ALWAYS
from vcray.complexity.reference import Reference
from vcray.complexity.showable import Showable
from vcray.pipelines.score.summary import NO_REUSE, Reuse, Summary
from vcray.storage.scores import SCHEMA


@dataclass(frozen=True)
class ScoreResult(Showable):
    """One row an image, failed ones too, and their summary."""

    table: pa.Table = field(repr=False)
    summary: Summary

    @classmethod
    def of(
        cls,
        table: pa.Table,
        passed_over: Mapping[str, int],
        seconds: float,
        reference: Reference | None,
        reuse: Reuse = NO_REUSE,
    ) -> "ScoreResult":
        """Summarise a table."""
        names = [name for name in table.column_names if name in ALWAYS or name not in SCHEMA.names]
        scores = {name: table[name].drop_null().to_numpy() for name in names}
        errors = table["error"].drop_null().to_pylist()
        scored, grey = len(table) - len(errors), GreyCount()
        if "grey" in table.column_names:
            known = table["grey"].drop_null().to_numpy()
            grey = GreyCount(int(known.sum()), scored - len(known))
        summary = Summary.of(scored, scores, errors, passed_over, seconds, grey, reference, reuse)
        return cls(table, summary)

    @property
    def busier_than(self) -> Doubles | None:
        """For each row, the percentage of photographs whose `perceived` is lower, or NaN.

        It is None unless a head that ships with vcray gave the scores.
        """
        reference = self.summary.reference
        return reference.percent_below(self.table["perceived"].to_numpy()) if reference else None

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(str(self.summary))}</pre>"
        if png := self._repr_png_():
            return (
                f'{text}<img alt="" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
            )
        return text
