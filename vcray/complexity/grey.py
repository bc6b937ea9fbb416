"""Grey images, in which few regions can differ in colour, so that the paper's count is too low."""

from typing import NamedTuple

import numpy as np

from vcray.complexity.arrays import Uint8s

_SAMPLES_A_SIDE = 48
_TINT, _MOST_COLORED = 12, 0.02


def is_grey(rgb: Uint8s) -> bool:
    """Whether nearly all pixels have no more colour than a scanner leaves in grey."""
    down, across = (max(1, side // _SAMPLES_A_SIDE) for side in rgb.shape[:2])
    channels = np.ascontiguousarray(rgb[::down, ::across].transpose(2, 0, 1))
    return bool((np.ptp(channels, axis=0) > _TINT).mean() <= _MOST_COLORED)


class GreyCount(NamedTuple):
    """How many of some scored images are grey, and how many vcray 0.1.0 scored without looking."""

    images: int = 0
    unknown: int = 0

    def note(self, *, has_perceived: bool) -> str:
        """What to tell whoever reads their counts, if anything."""
        verb, them = ("image is", "it") if self.images == 1 else ("images are", "them")
        some = f"{'At least ' if self.unknown else ''}{self.images:,} {verb}"
        advice = "Go by perceived" if has_perceived else "For a fair score, add --metric perceived"
        note = f"{some} grey, and distinct_regions undercounts {them}. {advice}."
        return note if self.images else ""
