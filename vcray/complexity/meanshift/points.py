"""The points that the filter moves, and the rules of one move."""

from typing import NamedTuple

import numpy as np

from vcray.complexity.arrays import Floats, Indices
from vcray.complexity.jit.compiler import inner
from vcray.complexity.jit.lanes import (
    Lanes,
    floor,
    fma,
    where,
)
from vcray.complexity.meanshift.canvas import Canvas
from vcray.complexity.meanshift.luv import BRIGHT, BRIGHT_WEIGHT

SHORTEST_MOVE = 0.01  # Squared, in pixels and colour units.
BATCH = 2048
PITCH = BATCH + 48
TILE_ROWS, PARTS = 6, 16  # A window is summed by tiles, each of which leaves so many parts.

# A batch keeps each field of its points in a row of PITCH values. These are where the rows start.
X, Y, L, U, V, SCALE = (row * PITCH for row in range(6))
COUNT = SCALE
CELL, ORIGIN = 0, PITCH

# A few pixels' count and their sums of columns and rows are small, so one float, their tally, holds
# all three exactly. Each pixel adds 1 to it, and this much for each column and row from a corner.
PER_COLUMN, PER_ROW = 2**6, 2**15
_BRIGHT_SCALE = BRIGHT_WEIGHT**0.5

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

    points: Floats  # X and Y within the cell, the colour, and the SCALE of its lightness.
    pixels: Indices  # The CELL that each point is in, and the pixel that was its ORIGIN.
    sums: Floats  # Over its window: X and Y from the cell, colour from the point, and the COUNT.
    room: Floats  # For each row of a tile: the dx² at which it leaves the window.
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
        np.zeros(TILE_ROWS * PITCH, np.float32),
        np.zeros(PARTS * PITCH, np.float32),
        np.zeros(5 * PITCH, np.float32),
        np.zeros(PITCH, np.uint32),
    )


@inner
def lightness_scale(light: Lanes) -> Lanes:
    """What a difference from this lightness is multiplied by: 1 or 2, so nothing is rounded."""
    return where(light > BRIGHT, _BRIGHT_SCALE, 1)


@inner
def compare(pixels: Colors, color: Colors, scale: Lanes, start: Lanes) -> tuple[Colors, Lanes]:
    """The differences from `color`, with that in lightness scaled, and their squared length.

    The length is added to `start`, so a NaN there makes a pixel near to nothing.
    """
    dl = fma(pixels[0], scale, (0 - color[0]) * scale)
    du, dv = pixels[1] - color[1], pixels[2] - color[2]
    return (dl, du, dv), fma(dl, dl, fma(du, du, fma(dv, dv, start)))


@inner
def untally(tally: Lanes, left: int, top: int) -> tuple[Lanes, Lanes, Lanes]:
    """The sums of x and of y, and the count, of pixels that were tallied from this corner."""
    rows = floor(tally * (1 / PER_ROW))
    tally = fma(rows, -PER_ROW, tally)
    columns = floor(tally * (1 / PER_COLUMN))
    count = fma(columns, -PER_COLUMN, tally)
    return fma(count, left, columns), fma(count, top, rows), count


@inner
def shift(sums: Sums, x: Lanes, y: Lanes, light: Lanes) -> tuple[Lanes, Lanes, Colors, Lanes]:
    """A point's new position, its change of colour, and the squared length of that move."""
    sum_x, sum_y, sum_l, sum_u, sum_v, count = sums
    has_window = count > 0
    count = where(has_window, count, 1)
    # True division: a mean that lies exactly on a pixel must not land a hair beside it.
    new_x, new_y, share = sum_x / count, sum_y / count, 1 / count
    sum_l = sum_l * where(light > BRIGHT, 1 / _BRIGHT_SCALE, 1)
    dx, dy, dl, du, dv = new_x - x, new_y - y, sum_l * share, sum_u * share, sum_v * share
    length = fma(dx, dx, fma(dy, dy, fma(dl, dl, fma(du, du, dv * dv))))
    return new_x, new_y, (dl, du, dv), where(has_window, length, 0)
