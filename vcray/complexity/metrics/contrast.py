"""RMS contrast (Peli 1990): the standard deviation of the grey levels."""

from vcray.complexity.colors import grey_levels
from vcray.complexity.metric import Metric
from vcray.complexity.pixels import Pixels


def contrast(pixels: Pixels) -> float:
    """From 0 for a blank image to 0.5 for one that is half black and half white."""
    _, spread = grey_levels(pixels.rgb)
    return spread


METRIC = Metric(contrast)
