"""What a value of `perceived` means: its place among ordinary photographs."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vcray.complexity.arrays import Doubles

FILE = files("vcray.complexity.learned") / "percentiles.json"
"""The percentiles of each shipped head, by its digest. `make percentiles` writes it."""
NAME = "photographs"


class Reference(NamedTuple):
    """One head's scores for 200 COCO photographs, at each percentile from 0 to 100."""

    percentiles: tuple[float, ...]

    def percent_below(self, scores: ArrayLike) -> Doubles:
        """How many in a hundred of the photographs score lower."""
        levels = np.arange(len(self.percentiles)) * (100 / (len(self.percentiles) - 1))
        return np.asarray(np.interp(np.asarray(scores, float), self.percentiles, levels))

    def percent(self, score: float) -> str:
        """Such as "80%". So few photographs cannot show that none or all of them score lower."""
        rounded = round(float(self.percent_below(score)))
        return {0: "<1%", 100: ">99%"}.get(rounded, f"{rounded}%")

    def share(self, score: float) -> str:
        """Such as "80% of photographs"."""
        return f"{self.percent(score)} of {NAME}"

    def meaning(self, score: float) -> str:
        """Such as "busier than 80% of photographs"."""
        return f"busier than {self.share(score)}"


@cache
def reference_of(digest: str | None) -> Reference | None:
    """That of the head with this digest. Another head's scores are on a scale of their own."""
    percentiles = json.loads(FILE.read_bytes()).get(digest)
    return Reference(tuple(percentiles)) if percentiles else None
