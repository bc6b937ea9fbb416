"""The window of a point that sits on a pixel, as each does at first.

Neighbours' windows then lie side by side, so a lane is a point, and nothing has to be gathered.
"""

from typing import NamedTuple

import numpy as np

from vcray.complexity.arrays import Counts, Floats
from vcray.complexity.jit.compiler import inner
from vcray.complexity.jit.lanes import (
    LANE,
    LANES,
    Lanes,
    any_of,
    floor,
    fma,
    load,
    spread,
    store,
    where,
)
from vcray.complexity.meanshift.points import (
    CELL,
    ORIGIN,
    PITCH,
    SHORTEST_MOVE,
    Batch,
    Colors,
    Image,
    Sums,
    is_near,
    lightness_weight,
    shift,
)


class Disc(NamedTuple):
    """The shape of a window."""

    half_widths: Counts  # By distance from the middle row.
    column_slips: Floats  # From column -radius on, and round into the next row.


@inner
def measure_disc(image: Image) -> Disc:
    """Work out the window's shape, once for an image."""
    radius, stride = image.radius, image.canvas.stride
    half_widths = np.empty(radius + 1, np.int64)
    for dy in range(radius + 1):
        half_widths[dy] = np.sqrt(radius * radius - dy * dy)
    slips = np.empty(stride + 2 * radius + 2 * LANES, np.float32)
    for i in range(0, len(slips) - LANES, LANES):
        store(slips, i, _slip(_coordinates(i - radius, stride)[0], radius))
    return Disc(half_widths, slips)


@inner
def begin(image: Image, disc: Disc, batch: Batch, start: int, size: int) -> None:
    """Put a point on each pixel and sum its window. In smooth areas the first move changes only
    the colour; those points make it here, where a window is cheapest."""
    planes, canvas, plane, zero = image.planes, image.canvas, image.canvas.size, spread(0)
    for i in range(size):
        batch.pixels[CELL + i] = batch.pixels[ORIGIN + i] = start + i
    for i in range(0, size, LANES):
        at = start + i
        light, u, v = load(planes, at), load(planes, at + plane), load(planes, at + 2 * plane)
        x, y = _coordinates(at - canvas.start, canvas.stride)
        slips = _slip(x, image.radius), _slip(y, image.radius)
        sums, mean_slips = _sum_in_place(image, disc, at, y, (light, u, v), slips)
        new_x, new_y, (dl, du, dv), length = shift(sums, zero, zero)
        stays = (new_x == 0) & (new_y == 0) & (length >= SHORTEST_MOVE)
        if any_of(stays):
            light, u, v = (
                light + where(stays, dl, 0),
                u + where(stays, du, 0),
                v + where(stays, dv, 0),
            )
            slips = where(stays, mean_slips[0], slips[0]), where(stays, mean_slips[1], slips[1])
            sums, _ = _sum_in_place(image, disc, at, y, (light, u, v), slips)
        for row, value in enumerate((zero, zero, light, u, v)):
            store(batch.points, row * PITCH + i, value)
        for row, value in enumerate(sums):
            store(batch.sums, row * PITCH + i, value)


@inner
def _sum_in_place(
    image: Image, disc: Disc, at: int, y: Lanes, color: Colors, slips: tuple[Lanes, Lanes]
) -> tuple[Sums, tuple[Lanes, Lanes]]:
    """The sums and mean slips of the windows on 16 pixels in a run."""
    planes, stride, radius = image.planes, image.canvas.stride, image.radius
    plane, weight = planes.shape[1], lightness_weight(color[0])
    column = (at - image.canvas.start) % stride
    count = sum_x = sum_y = sum_l = sum_u = sum_v = slip_x = slip_y = spread(0)
    for dy in range(-radius, radius + 1):
        room = radius * radius - dy * dy
        half_width = disc.half_widths[np.uint32(abs(dy))]
        above, row_slip, offset_x = count, _slip(y + dy, radius), spread(-half_width)
        for dx in range(-half_width, half_width + 1):
            p, column_slip = at + dy * stride + dx, load(disc.column_slips, column + radius + dx)
            dl = load(planes, p) - color[0]
            du = load(planes, p + plane) - color[1]
            dv = load(planes, p + 2 * plane) - color[2]
            near = is_near(image, dl, du, dv, weight)
            if dx * dx == room:
                near = near & (fma(column_slip - slips[0], dx, (row_slip - slips[1]) * dy) < 0)
            count = count + where(near, 1, 0)
            sum_x = sum_x + where(near, offset_x, 0)
            sum_l = sum_l + where(near, dl, 0)
            sum_u = sum_u + where(near, du, 0)
            sum_v = sum_v + where(near, dv, 0)
            slip_x = slip_x + where(near, column_slip, 0)
            offset_x = offset_x + 1
        sum_y, slip_y = fma(count - above, dy, sum_y), fma(count - above, row_slip, slip_y)
    return (sum_x, sum_y, sum_l, sum_u, sum_v, count), (slip_x / count, slip_y / count)


@inner
def _slip(coordinate: Lanes, radius: int) -> Lanes:
    """How far off a pixel lies if its position is held as float32(coordinate / radius).

    When a point sits on a pixel, four others lie exactly on the edge of its window. pymeanshift
    behaves as if this slip decided which are inside, and doing likewise brings our counts
    nearer to the paper's.
    """
    return fma(coordinate / radius, radius, 0 - coordinate)


@inner
def _coordinates(first: int, stride: int) -> tuple[Lanes, Lanes]:
    """The columns and rows of 16 pixels in a run."""
    row, column = divmod(first, stride)
    columns = load(LANE, 0) + column
    wraps = floor(columns / stride)
    return columns - wraps * stride, wraps + row
