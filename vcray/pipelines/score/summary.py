"""The summary of some scoring: counts, failures by cause, and percentiles."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vcray.complexity.grey import GreyCount
from vcray.complexity.metrics import leading_first
from vcray.complexity.percentiles import PERCENTILES
from vcray.complexity.reference import Reference
from vcray.pipelines.score.tally import FAILURES_SHOWN, Tally


class Reuse(NamedTuple):
    """What came of an earlier run's rows. `Summary` describes each field."""

    kept: int
    long_images: int
    not_completed: dict[str, int]
    same_content: int
    same_size: int


NO_REUSE = Reuse(0, 0, {}, 0, 0)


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
    same_content: int
    """The images that were moved or touched, and kept their scores since their `digest` holds."""
    same_size: int
    """The moved images whose rows have no digest, and that were matched by name and size."""
    failures: dict[str, int]
    """The images that have no scores, by cause."""
    first_failures: list[str] = field(repr=False)
    """A few of those, each with its error."""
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
        tally: Tally,
        passed_over: Mapping[str, int],
        seconds: float,
        reference: Reference | None,
        reuse: Reuse = NO_REUSE,
    ) -> "Summary":
        """Summarise the scores of the images that have them, and the errors of the others."""
        return cls(
            scored=tally.scored,
            away=tally.away,
            failures=dict(tally.failures),
            first_failures=sorted(tally.first_failures)[:FAILURES_SHOWN],
            passed_over=dict(passed_over),
            percentiles={name: _percentiles(v) for name, v in tally.values.items() if v},
            seconds=seconds,
            grey=GreyCount(tally.grey, tally.grey_unknown),
            reference=reference,
            **reuse._asdict(),
        )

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
        if self.same_content:
            lines.append(f"Moved or touched, with the same content: {self.same_content:,}.")
        if self.same_size:
            lines.append(
                f"Matched by name and size alone, as their rows have no digest: {self.same_size:,}."
            )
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


def _percentiles(counts: Counter[float]) -> dict[int, float]:
    """Each is the nearest of the values, so those of a count are whole."""
    values = sorted(counts)
    ends = np.cumsum([counts[value] for value in values])
    places = np.searchsorted(
        ends, np.around((ends[-1] - 1) * (np.array(PERCENTILES) / 100)), "right"
    )
    return {percent: values[at] for percent, at in zip(PERCENTILES, places, strict=True)}


def _tally(title: str, counts: dict[str, int]) -> list[str]:
    commonest = Counter(counts).most_common(8)
    parts = [f"{count:,} {name}" for name, count in commonest] + ["..."] * (len(counts) > 8)
    return [f"{title}: {', '.join(parts)}"] if counts else []
