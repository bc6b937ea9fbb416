"""Unsupervised activation energy (Saraee, Jalal and Betke 2020): VGG16's mean activation."""

from vcray.complexity.arrays import Uint8s
from vcray.complexity.learned.vgg16 import SMALLEST_SIDE, VGG16
from vcray.complexity.metric import Metric
from vcray.complexity.pixels import Pixels

_LONGEST_SIDE = 640


def in_its_own_shape(pixels: Pixels) -> Uint8s:
    """At 224 pixels the mean says much less: .56 on SAVOIAS's Objects, against .68 like this."""
    height, width, _ = pixels.within(_LONGEST_SIDE).shape
    return pixels.resized(max(width, SMALLEST_SIDE), max(height, SMALLEST_SIDE))


METRIC = Metric(in_its_own_shape, network=VGG16)
