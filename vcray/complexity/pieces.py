"""A long page or a panorama is scored in pieces, since scaled down whole it would be a sliver."""

import math

import numpy as np
from numpy.typing import ArrayLike

from vcray.complexity.arrays import Bools

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_LONG, _SCREEN, _MOST_PIECES = 2.5, 16 / 10, 64


def is_cut(width: ArrayLike, height: ArrayLike, max_side: int) -> Bools:
    """Whether an image, or each of several, is scored in pieces. A page of 4 screens just is."""
    longer, shorter = np.maximum(width, height), np.minimum(width, height)
    return np.asarray((max_side > 0) & (longer > max_side) & (longer >= _LONG * shorter))


def piece_boxes(width: int, height: int, max_side: int) -> list[Box]:
    """From the top or the left. All are of one size, so neighbours may share a line of pixels."""
    if not is_cut(width, height, max_side):
        return [(0, 0, width, height)]
    if height > width:
        return [(0, top, width, end) for top, end in _spans(height, width / _SCREEN)]
    return [(left, 0, end, height) for left, end in _spans(width, height * _SCREEN)]


def _spans(length: int, ideal: float) -> list[tuple[int, int]]:
    count = min(round(length / ideal), _MOST_PIECES, length)
    size = math.ceil(length / count)
    starts = [round(number * (length - size) / (count - 1)) for number in range(count)]
    return [(start, start + size) for start in starts]
