"""The points that the filter moves, and the rules of one move."""

from typing import NamedTuple

import numpy as np

from vcray.complexity.arrays import Floats, Indices
from vcray.complexity.jit.compiler import inner
from vcray.complexity.jit.lanes import (
    LANES,
    Lanes,
    Mask,
    fma,
    where,
)
from vcray.complexity.meanshift.canvas import Canvas
from vcray.complexity.meanshift.luv import BRIGHT, BRIGHT_WEIGHT

SHORTEST_MOVE = 0.01  # Squared, in pixels and colour units.
BATCH = 2048
PITCH = BATCH + 3 * LANES

# A batch keeps each field of its points in a row of PITCH values. These are where the rows start.
X, Y, L, U, V, WEIGHT = (row * PITCH for row in range(6))
COUNT = WEIGHT
CELL, ORIGIN = 0, PITCH

Colors = tuple[Lanes, Lanes, Lanes]
Sums = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


class Image(NamedTuple):
    """What the points move over, and how far they see."""

    planes: Floats
    canvas: Canvas
    radius: int
    range_squared: np.float32


class Batch(NamedTuple):
    """The points that are on the move, and the room to move them in."""

    points: Floats  # X and Y within the cell, the colour, and the WEIGHT of its lightness.
    pixels: Indices  # The CELL that each point is in, and the pixel that was its ORIGIN.
    sums: Floats  # Over its window: X and Y from the cell, colour from the point, and the COUNT.
    tiles: Floats  # For each point, one tile's four sums, each still in four parts.
    modes: Floats  # The colours of the points that have stopped.
    origins: Indices  # Their pixels.


@inner
def new_batch() -> Batch:
    """An empty batch."""
    return Batch(
        np.zeros(6 * PITCH, np.float32),
        np.zeros(2 * PITCH, np.uint32),
        np.zeros(6 * PITCH, np.float32),
        np.zeros(LANES * PITCH, np.float32),
        np.zeros(5 * PITCH, np.float32),
        np.zeros(PITCH, np.uint32),
    )


@inner
def lightness_weight(light: Lanes) -> Lanes:
    """How many times a squared difference from this lightness counts."""
    return where(light > BRIGHT, BRIGHT_WEIGHT, 1)


@inner
def is_near(image: Image, dl: Lanes, du: Lanes, dv: Lanes, weight: Lanes) -> Mask:
    """Whether a difference in colour is under the range radius."""
    return fma(dl * weight, dl, fma(du, du, dv * dv)) < image.range_squared


@inner
def shift(sums: Sums, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Colors, Lanes]:
    """A point's new position, its change of colour, and the squared length of that move."""
    sum_x, sum_y, sum_l, sum_u, sum_v, count = sums
    has_window = count > 0
    count = where(has_window, count, 1)
    # True division: a mean that lies exactly on a pixel must not land a hair beside it.
    new_x, new_y, share = sum_x / count, sum_y / count, 1 / count
    dx, dy, dl, du, dv = new_x - x, new_y - y, sum_l * share, sum_u * share, sum_v * share
    length = fma(dx, dx, fma(dy, dy, fma(dl, dl, fma(du, du, dv * dv))))
    return new_x, new_y, (dl, du, dv), where(has_window, length, 0)
