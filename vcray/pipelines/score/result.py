"""What scoring returns."""

import base64
import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from vcray.complexity.arrays import Doubles
from vcray.complexity.showable import Showable
from vcray.pipelines.score.summary import Summary
from vcray.storage.catalog import parquet_files
from vcray.storage.run_folder import RunFolder
from vcray.storage.score_files import row_groups
from vcray.storage.stores import store_of

_MOST_ROWS_HELD = 100_000


@dataclass(frozen=True)
class ScoreResult(Showable):
    """One row an image, failed ones too, and their summary."""

    rows: pa.Table | str = field(repr=False)
    """The table, or the location of a large run."""
    summary: Summary

    @classmethod
    def of_run(cls, location: str, summary: Summary) -> "ScoreResult":
        """A small run's table is read at once, and a large one's only when it is asked for."""
        result = cls(location, summary)
        return result if summary.counts["images"] > _MOST_ROWS_HELD else cls(result.table, summary)

    @cached_property
    def table(self) -> pa.Table:
        """All rows, in memory."""
        return pa.concat_tables(self.batches())

    def batches(self) -> Iterator[pa.Table]:
        """All rows, some at a time."""
        if not isinstance(self.rows, str):
            yield self.rows
            return
        record = RunFolder(self.rows).finished_record("score")
        for file in parquet_files(store_of(self.rows).children(self.rows), record):
            yield from row_groups(file)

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
