"""The summary of some scoring: counts, failures by cause, and percentiles."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vcray.complexity.grey import GreyCount
from vcray.complexity.metrics import leading_first
from vcray.complexity.percentiles import PERCENTILES, percentiles_of
from vcray.complexity.reference import Reference


class Reuse(NamedTuple):
    """What came of an earlier run's rows. `Summary` describes each field."""

    kept: int
    away: int
    long_images: int
    not_completed: dict[str, int]


NO_REUSE = Reuse(0, 0, 0, {})


@dataclass(frozen=True)
class Summary:
    """What came of scoring. Print it to read it."""

    scored: int
    kept: int
    """How many of those an earlier run had scored."""
    away: int
    """The images that have rows from an earlier run, but were not there."""
    long_images: int
    """The long images that vcray 0.1.0 had scored whole, and that were now scored in pieces."""
    not_completed: dict[str, int]
    """The images that failed when they were to get further scores, and kept theirs, by cause."""
    failures: dict[str, int]
    """The images that have no scores, by cause."""
    passed_over: dict[str, int]
    """The files that are not images, by extension."""
    percentiles: dict[str, dict[int, float]]
    seconds: float
    grey: GreyCount
    """The images whose regions are undercounted, because they have no colour."""
    reference: Reference | None = field(repr=False)
    """What `perceived` is compared with."""

    @classmethod
    def of(
        cls,
        scored: int,
        scores: Mapping[str, ArrayLike],
        errors: Iterable[str],
        passed_over: Mapping[str, int],
        seconds: float,
        grey: GreyCount,
        reference: Reference | None,
        reuse: Reuse = NO_REUSE,
    ) -> "Summary":
        """Summarise the scores of the images that have them, and the errors of the others."""
        percentiles = {name: percentiles_of(v) for name, v in scores.items() if np.size(v)}
        failures, others = by_cause(errors), dict(passed_over)
        return cls(scored, *reuse, failures, others, percentiles, seconds, grey, reference)

    @property
    def counts(self) -> dict[str, int]:
        """The totals, as the run record holds them."""
        failed = sum(self.failures.values())
        return {
            "images": self.scored + failed,
            "scored": self.scored,
            "failed": failed,
            "kept": self.kept,
            "away": self.away,
            "passed_over": sum(self.passed_over.values()),
        }

    def __str__(self) -> str:
        """A few lines for people."""
        total = self.counts["images"]
        earlier = f" ({self.kept:,} by an earlier run)" if self.kept else ""
        lines = [f"Scored {self.scored:,} of {total:,} images{earlier} in {self.seconds:,.1f} s."]
        lines += _tally("Failed", self.failures) + _tally("Passed over", self.passed_over)
        lines += _tally("Failed now, but kept their earlier scores", self.not_completed)
        if self.away:
            lines.append(f"Not there now: {self.away:,} away. Their rows stay; --prune drops them.")
        if self.long_images:
            lines.append(
                f"Scored again, in pieces: {self.long_images:,} long "
                f"image{'s' * (self.long_images > 1)} that vcray 0.1.0 had shrunk whole."
            )
        paragraphs = (lines, self._percentile_table(), self._remarks())
        return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph)

    @property
    def grey_note(self) -> str:
        """A line about the grey images, if there are any."""
        return self.grey.note(has_perceived="perceived" in self.percentiles)

    def _percentile_table(self) -> list[str]:
        rows = {"percentile": list(map(str, PERCENTILES))} if self.percentiles else {}
        for name in leading_first(self.percentiles):
            values = self.percentiles[name].values()
            rows[name] = [f"{v:.3f}" if isinstance(v, float) else str(v) for v in values]
            if name == "perceived" and self.reference:
                rows["  busier than"] = list(map(self.reference.percent, values))
        return [f"{name:18}" + "".join(f"{c:>8}" for c in cells) for name, cells in rows.items()]

    def _remarks(self) -> list[str]:
        remarks = [self.grey_note] if self.grey.images else []
        if self.reference and (perceived := self.percentiles.get("perceived")):
            remarks.insert(0, f"The median image is {self.reference.meaning(perceived[50])}.")
        return remarks


def by_cause(errors: Iterable[str]) -> dict[str, int]:
    """How many of these errors have each cause."""
    return dict(Counter(error.partition(":")[0] for error in errors))


def _tally(title: str, counts: dict[str, int]) -> list[str]:
    commonest = Counter(counts).most_common(8)
    parts = [f"{count:,} {name}" for name, count in commonest] + ["..."] * (len(counts) > 8)
    return [f"{title}: {', '.join(parts)}"] if counts else []
