"""What scoring returns."""

import base64
import html
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from vcray.complexity.metrics import ALWAYS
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
        reuse: Reuse = NO_REUSE,
    ) -> "ScoreResult":
        """Summarise a table."""
        names = [name for name in table.column_names if name in ALWAYS or name not in SCHEMA.names]
        scores = {name: table[name].drop_null().to_numpy() for name in names}
        errors = table["error"].drop_null().to_pylist()
        return cls(
            table, Summary.of(len(table) - len(errors), scores, errors, passed_over, seconds, reuse)
        )

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(str(self.summary))}</pre>"
        if png := self._repr_png_():
            return (
                f'{text}<img alt="" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
            )
        return text
