"""Hasler and Süsstrunk's (2003) colourfulness, from two opponent colours in sRGB."""

import cv2
import numpy as np

from vcray.complexity.metric import Metric
from vcray.complexity.pixels import Pixels

_OPPONENTS = np.array([[1, -1, 0], [0.5, 0.5, -1]])  # Red against green, and yellow against blue.


def colorfulness(pixels: Pixels) -> float:
    """0 for a grey image. Their observers called 33 moderately and 82 highly colourful."""
    means, spreads = cv2.meanStdDev(cv2.transform(pixels.rgb.astype(np.float32), _OPPONENTS))
    return float(np.linalg.norm(spreads) + 0.3 * np.linalg.norm(means))


METRIC = Metric(colorfulness)
