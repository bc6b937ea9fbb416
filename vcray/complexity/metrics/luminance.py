"""How light the image is: its mean grey level."""

from vcray.complexity.colors import grey_levels
from vcray.complexity.metric import Metric
from vcray.complexity.pixels import Pixels


def luminance(pixels: Pixels) -> float:
    """From 0 for black to 1 for white."""
    mean, _ = grey_levels(pixels.rgb)
    return mean


METRIC = Metric(luminance)
