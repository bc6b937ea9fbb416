"""Supervised activation energy (Saraee, Jalal and Betke 2020): a head weighs VGG16's channels."""

from vcray.complexity.arrays import Uint8s
from vcray.complexity.learned.vgg16 import CHANNELS, VGG16
from vcray.complexity.metric import Features, Metric
from vcray.complexity.pixels import Pixels

_SIDE = 224


def squeezed(pixels: Pixels) -> Uint8s:
    """All of the image, at the size that VGG16 was trained on."""
    return pixels.resized(_SIDE, _SIDE)


METRIC = Metric(squeezed, Features(("channels",), CHANNELS), VGG16)
