"""Figure 2 of the paper: an image, its segmentation, and its distinct regions in yellow."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from vcray.complexity.arrays import Bools, Uint8s
from vcray.complexity.distinct import distinct_regions
from vcray.complexity.pixels import Picture
from vcray.complexity.regions import segment_picture
from vcray.complexity.settings import ScoreSettings

# For each grey from 0 to 255, its colour in a region that repeats another and in a distinct one.
_SHADES = np.linspace([(24, 28, 34), (190, 140, 0)], [(150, 156, 164), (255, 236, 96)], 256).astype(
    np.uint8
)
_OUTLINE = (28, 24, 10)


@dataclass(frozen=True, eq=False)
class Drawing:
    """An image and its regions, at the size to show them."""

    image: Image.Image
    labels: np.ndarray
    colors: Uint8s
    is_distinct: Bools

    @classmethod
    def of(cls, picture: Picture, settings: ScoreSettings, side: int) -> "Drawing":
        """Segment as scoring does, and only then scale to this longer side."""
        image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
        regions = segment_picture(picture, settings)
        is_distinct = distinct_regions(
            regions.sizes, regions.colors, settings.size_threshold, settings.color_threshold
        )
        width, height = (max(1, round(edge * side / max(image.size))) for edge in image.size)
        labels = Image.fromarray(regions.labels).resize((width, height), Image.Resampling.NEAREST)
        shown = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
        shown.info.clear()  # The original's metadata, which is not for a page that others see.
        return cls(shown, np.asarray(labels), regions.colors, is_distinct)

    @property
    def counts(self) -> tuple[int, int]:
        """The regions, and the distinct ones."""
        return len(self.is_distinct), int(self.is_distinct.sum())

    def segmentation(self) -> Image.Image:
        """Each region in its mean colour, with a darker outline."""
        pixels = self.colors[self.labels]
        pixels[self._outlines()] //= 2
        return Image.fromarray(pixels)

    def overlay(self) -> Image.Image:
        """The image in grey, with the regions that count in yellow."""
        grey = np.asarray(self.image.convert("L"))
        pixels = _SHADES[grey, self.is_distinct.astype(np.uint8)[self.labels]]
        pixels[self._outlines()] = _OUTLINE
        return Image.fromarray(pixels)

    def _outlines(self) -> Bools:
        outlines = np.zeros(self.labels.shape, bool)
        outlines[1:] = self.labels[1:] != self.labels[:-1]
        outlines[:, 1:] |= self.labels[:, 1:] != self.labels[:, :-1]
        return outlines
