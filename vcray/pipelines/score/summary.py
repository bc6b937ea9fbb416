"""The summary of some scoring: counts, failures by cause, and percentiles."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vcray.complexity.percentiles import PERCENTILES, percentiles_of


@dataclass(frozen=True)
class Summary:
    """What came of scoring. Print it to read it."""

    scored: int
    kept: int
    """How many of those an earlier run had scored."""
    failures: dict[str, int]
    """The images that have no scores, by cause."""
    passed_over: dict[str, int]
    """The files that are not images, by extension."""
    percentiles: dict[str, dict[int, float]]
    seconds: float

    @classmethod
    def of(
        cls,
        scores: Mapping[str, ArrayLike],
        errors: Iterable[str],
        passed_over: Mapping[str, int],
        seconds: float,
        kept: int = 0,
    ) -> "Summary":
        """Summarise the scores of the images that have them, and the errors of the others."""
        scored = len(np.asarray(scores["regions"]))
        percentiles = {name: percentiles_of(values) for name, values in scores.items() if scored}
        failures = Counter(error.partition(":")[0] for error in errors)
        return cls(scored, kept, dict(failures), dict(passed_over), percentiles, seconds)

    @property
    def counts(self) -> dict[str, int]:
        """The totals, as the run record holds them."""
        failed = sum(self.failures.values())
        return {
            "images": self.scored + failed,
            "scored": self.scored,
            "failed": failed,
            "kept": self.kept,
            "passed_over": sum(self.passed_over.values()),
        }

    def __str__(self) -> str:
        """A few lines for people."""
        total = self.counts["images"]
        earlier = f" ({self.kept:,} by an earlier run)" if self.kept else ""
        lines = [f"Scored {self.scored:,} of {total:,} images{earlier} in {self.seconds:,.1f} s."]
        lines += _tally("Failed", self.failures) + _tally("Passed over", self.passed_over)
        if self.percentiles:
            lines += ["", f"{'percentile':17}" + "".join(f"{p:>7}" for p in PERCENTILES)]
        for name, values in self.percentiles.items():
            cells = (f"{v:>7.3f}" if isinstance(v, float) else f"{v:>7}" for v in values.values())
            lines.append(f"{name:17}" + "".join(cells))
        return "\n".join(lines)


def _tally(title: str, counts: dict[str, int]) -> list[str]:
    commonest = Counter(counts).most_common(8)
    parts = [f"{count:,} {name}" for name, count in commonest] + ["..."] * (len(counts) > 8)
    return [f"{title}: {', '.join(parts)}"] if counts else []
