"""Figure 2 of the paper: an image's regions, and the distinct ones in yellow."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from vcray.complexity.arrays import Bools, Uint8s
from vcray.complexity.pixels import Picture, Pixels
from vcray.complexity.regions import RegionCounts, find_regions
from vcray.complexity.settings import ScoreSettings

# For each grey from 0 to 255, its colour in a region that repeats another and in a distinct one.
_SHADES = np.linspace([(24, 28, 34), (190, 140, 0)], [(150, 156, 164), (255, 236, 96)], 256).astype(
    np.uint8
)
_OUTLINE = (28, 24, 10)
REPEATED, DISTINCT = (f"#{bytes(shade).hex()}" for shade in _SHADES[190])
"""For a legend."""


@dataclass(frozen=True, eq=False)
class RegionDrawing:
    """The regions of all of an image's pieces, at the size to show them."""

    counts: RegionCounts
    labels: np.ndarray
    colors: Uint8s
    is_distinct: Bools

    @classmethod
    def of(
        cls, picture: Picture, settings: ScoreSettings, size: tuple[int, int]
    ) -> "RegionDrawing":
        """Segment as scoring does, piece by piece, and only then scale to this size."""
        whole = Pixels(picture, settings.max_side)
        found, kept = zip(*(find_regions(piece, settings) for piece in whole.pieces()), strict=True)
        firsts = np.cumsum([0, *map(len, kept[:-1])]).tolist()
        labels = np.concatenate(
            [regions.labels + first for regions, first in zip(found, firsts, strict=True)],
            axis=0 if whole.height > whole.width else 1,
        )
        return cls(
            RegionCounts.mean([RegionCounts.of(is_distinct) for is_distinct in kept]),
            np.asarray(Image.fromarray(labels).resize(size, Image.Resampling.NEAREST)),
            np.concatenate([regions.colors for regions in found]),
            np.concatenate(kept),
        )

    def segmentation(self) -> Image.Image:
        """Each region in its mean colour, with a darker outline."""
        pixels = self.colors[self.labels]
        pixels[self._outlines()] //= 2
        return Image.fromarray(pixels)

    def overlay(self, image: Image.Image) -> Image.Image:
        """The image in grey, with the regions that count in yellow."""
        grey = np.asarray(image.convert("L"))
        pixels = _SHADES[grey, self.is_distinct.astype(np.uint8)[self.labels]]
        pixels[self._outlines()] = _OUTLINE
        return Image.fromarray(pixels)

    def _outlines(self) -> Bools:
        outlines = np.zeros(self.labels.shape, bool)
        outlines[1:] = self.labels[1:] != self.labels[:-1]
        outlines[:, 1:] |= self.labels[:, 1:] != self.labels[:, :-1]
        return outlines
