"""A worker's rows become parts of the run, unless a stored row is the better one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from vcray.pipelines.score.rows import Row, is_unchanged
from vcray.pipelines.score.tally import Sum
from vcray.storage.blocks import Block
from vcray.storage.score_files import Writer


@dataclass
class Published(Sum):
    """What came of some images whose rows are stored now."""

    parts: list[Block] = field(default_factory=list)
    images: int = 0
    failed: int = 0
    same_content: int = 0
    not_completed: Counter[str] = field(default_factory=Counter)
    """By cause, those that failed but keep the scores that they had."""
    redone: list[str] = field(default_factory=list)
    """The sources of outdated rows that are replaced."""


class Publisher:
    """Collects rows into parts."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._outcome = writer, Published()
        self._rows: dict[bool, list[Row]] = {False: [], True: []}

    def add(self, row: Row, stored: Row | None) -> None:
        """A failure replaces a score only if the image is known to have changed."""
        outcome = self._outcome
        outcome.images += 1
        outcome.failed += bool(row["error"])
        if stored and not stored["error"]:
            has_content = stored["digest"] and row["digest"] == stored["digest"]
            is_unknown = stored["digest"] and row["size"] == stored["size"] and _is_unread(row)
            if row["error"] and (is_unchanged(row, stored) or has_content or is_unknown):
                outcome.not_completed[row["error"].partition(":")[0]] += 1
                return
            outcome.same_content += bool(has_content and not is_unchanged(row, stored))
            if stored["outdated"]:
                outcome.redone.append(row["source"])
        self._rows[stored is not None].append(row)

    def publish(self, more: Iterable[tuple[Row, Row | None]] = ()) -> Published:
        """Store the rows that have come since the last time, and these."""
        for row, stored in more:
            self.add(row, stored)
        outcome, self._outcome = self._outcome, Published()
        for replaces, rows in self._rows.items():
            if rows:
                table = pa.Table.from_pylist(rows, self._writer.schema)
                outcome.parts.append(self._writer.publish(table, replaces=replaces))
                rows.clear()
        return outcome


def _is_unread(row: Row) -> bool:
    return bool(row["error"]) and row["error"].startswith(("unreadable", "changed"))
