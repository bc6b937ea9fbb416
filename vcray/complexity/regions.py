"""The paper's counts of regions. Numba is imported only when one of them is computed."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from PIL import Image

from vcray.complexity.arrays import Bools, Uint8s
from vcray.complexity.pixels import Picture, Pixels
from vcray.complexity.scale import complexity_of
from vcray.complexity.segmentation import Segmentation
from vcray.complexity.settings import ScoreSettings


class RegionCounts(NamedTuple):
    """Of an image, or of a piece of one."""

    regions: int
    distinct_regions: int

    @classmethod
    def of(cls, is_distinct: Bools) -> "RegionCounts":
        """From whether each region is distinct."""
        return cls(len(is_distinct), int(is_distinct.sum()))

    @classmethod
    def mean(cls, pieces: Sequence["RegionCounts"]) -> "RegionCounts":
        """Those of the image that has these pieces."""
        return cls._make(round(fmean(counts)) for counts in zip(*pieces, strict=True))

    @property
    def columns(self) -> dict[str, float]:
        """The paper's three."""
        return self._asdict() | {"complexity": complexity_of(self.distinct_regions)}


def count_regions(pixels: Pixels, settings: ScoreSettings) -> RegionCounts:
    """Segment, and count."""
    return RegionCounts.of(find_regions(pixels, settings)[1])


def find_regions(pixels: Pixels, settings: ScoreSettings) -> tuple[Segmentation, Bools]:
    """The regions, and whether each is distinct."""
    from vcray.complexity.distinct import distinct_regions

    found = _segment(pixels.rgb, settings)
    return found, distinct_regions(
        found.sizes, found.colors, settings.size_threshold, settings.color_threshold
    )


def segment_picture(picture: Picture, settings: ScoreSettings) -> Segmentation:
    """Segment an RGB picture whole, scaled down to `max_side`."""
    return _segment(Pixels(picture, settings.max_side).rgb, settings)


def warm_up(settings: ScoreSettings) -> None:
    """If regions are counted: compile or load the kernels, or raise if the segmenter cannot run."""
    if settings.counts_regions:
        count_regions(Pixels(Image.new("RGB", (8, 8)), 0), settings)


def _segment(rgb: Uint8s, settings: ScoreSettings) -> Segmentation:
    from vcray.complexity import meanshift, pymeanshift

    segment = meanshift.segment if settings.segmenter == "vcray" else pymeanshift.segment
    return segment(rgb, settings)
