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
    add_where,
    any_of,
    floor,
    fma,
    load,
    nan_where,
    spread,
    store,
    where,
)
from vcray.complexity.meanshift.canvas import FAR
from vcray.complexity.meanshift.points import (
    CELL,
    ORIGIN,
    PER_COLUMN,
    PER_ROW,
    PITCH,
    SHORTEST_MOVE,
    Batch,
    Colors,
    Image,
    Sums,
    compare,
    lightness_scale,
    shift,
    untally,
)


class Disc(NamedTuple):
    """The pixels of a window in reading order, and room for a vector for each."""

    steps: Counts  # From the middle, on the canvas.
    tallies: Floats
    half_widths: Counts  # By row.
    edges: Counts  # The number, dx and dy of each pixel that lies exactly on the edge.
    column_slips: Floats  # From column -radius on, and round into the next row.
    row_slips: Floats  # A vector for each row.
    limits: Floats  # The squared distance in colour under which it is near.
    were_near: Floats  # 1 or 0.


@inner
def measure_disc(image: Image) -> Disc:
    """Work out the window's shape, once for an image."""
    radius, stride, side = image.radius, image.canvas.stride, 2 * image.radius + 1
    steps, tallies = np.empty(side * side, np.int64), np.empty(side * side, np.float32)
    half_widths, edges = np.empty(side, np.int64), np.empty((2 * side, 3), np.int64)
    size = on_edge = 0
    for dy in range(-radius, radius + 1):
        half_widths[dy + radius] = half_width = int(np.sqrt(radius * radius - dy * dy))
        for dx in range(-half_width, half_width + 1):
            steps[size] = dy * stride + dx
            tallies[size] = 1 + PER_COLUMN * (dx + radius) + PER_ROW * (dy + radius)
            if dx * dx + dy * dy == radius * radius:
                edges[on_edge, 0], edges[on_edge, 1], edges[on_edge, 2] = size, dx, dy
                on_edge += 1
            size += 1
    slips = np.empty(stride + 2 * radius + 2 * LANES, np.float32)
    for i in range(0, len(slips) - LANES, LANES):
        store(slips, i, _slip(_coordinates(i - radius, stride)[0], radius))
    limits, were_near = np.empty(size * LANES, np.float32), np.empty(size * LANES, np.float32)
    for i in range(len(limits)):
        limits[i] = image.range_squared
    row_slips = np.empty(side * LANES, np.float32)
    return Disc(
        steps[:size], tallies, half_widths, edges[:on_edge], slips, row_slips, limits, were_near
    )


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
        light = light + nan_where(light == FAR)
        column = (at - canvas.start) % canvas.stride
        if not LANES <= column <= canvas.stride - LANES:  # A lane has come to a new row.
            _slip_rows(image, disc, at)
        slips = _slips_at(image, disc, column, 0, 0)
        _decide_edge(image, disc, column, slips)
        sums = _sum_in_place(image, disc, at, (light, u, v))
        new_x, new_y, (dl, du, dv), length = shift(sums, zero, zero, light)
        stays = (new_x == 0) & (new_y == 0) & (length >= SHORTEST_MOVE)
        if any_of(stays):
            light, u, v = (
                light + where(stays, dl, 0),
                u + where(stays, du, 0),
                v + where(stays, dv, 0),
            )
            across, down = _sum_slips(image, disc, column)
            slips = where(stays, across / sums[5], slips[0]), where(stays, down / sums[5], slips[1])
            _decide_edge(image, disc, column, slips)
            sums = _sum_in_place(image, disc, at, (light, u, v))
        for row, value in enumerate((zero, zero, light, u, v)):
            store(batch.points, row * PITCH + i, value)
        for row, value in enumerate(sums):
            store(batch.sums, row * PITCH + i, value)


@inner
def _sum_in_place(image: Image, disc: Disc, at: int, color: Colors) -> Sums:
    """The sums of the windows on a run of pixels."""
    planes, radius, size, zero = image.planes, image.radius, len(disc.steps), spread(0)
    plane, scale = planes.shape[1], lightness_scale(color[0])
    in_one_tally = min(PER_COLUMN, PER_ROW // PER_COLUMN // (2 * radius)) - 1
    count = sum_x = sum_y = sum_l = sum_u = sum_v = zero
    first = 0
    while first < size:
        tally = zero
        for k in range(first, min(first + in_one_tally, size)):
            p = at + disc.steps[np.uint64(k)]
            pixels = load(planes, p), load(planes, p + plane), load(planes, p + 2 * plane)
            (dl, du, dv), distance = compare(pixels, color, scale, zero)
            near = distance < load(disc.limits, k * LANES)
            store(disc.were_near, k * LANES, where(near, 1, 0))
            tally = add_where(near, tally, spread(disc.tallies[np.uint64(k)]))
            sum_l = add_where(near, sum_l, dl)
            sum_u = add_where(near, sum_u, du)
            sum_v = add_where(near, sum_v, dv)
        xs, ys, more = untally(tally, -radius, -radius)
        sum_x, sum_y, count = sum_x + xs, sum_y + ys, count + more
        first += in_one_tally
    return sum_x, sum_y, sum_l, sum_u, sum_v, count


@inner
def _decide_edge(image: Image, disc: Disc, column: int, slips: tuple[Lanes, Lanes]) -> None:
    """A pixel on the edge is inside if it has slipped towards the point."""
    for edge in range(len(disc.edges)):
        k, dx, dy = disc.edges[edge, 0], disc.edges[edge, 1], disc.edges[edge, 2]
        across, down = _slips_at(image, disc, column, dx, dy)
        is_inside = fma(across - slips[0], dx, (down - slips[1]) * dy) < 0
        store(disc.limits, k * LANES, where(is_inside, image.range_squared, 0))


@inner
def _sum_slips(image: Image, disc: Disc, column: int) -> tuple[Lanes, Lanes]:
    """Across and down, of the pixels that were near in the last windows."""
    across = down = spread(0)
    k = 0
    for dy in range(-image.radius, image.radius + 1):
        in_row, half_width = spread(0), disc.half_widths[np.uint64(dy + image.radius)]
        for dx in range(-half_width, half_width + 1):
            near = load(disc.were_near, k * LANES)
            across = fma(near, _slips_at(image, disc, column, dx, dy)[0], across)
            in_row, k = in_row + near, k + 1
        down = fma(in_row, _slips_at(image, disc, column, 0, dy)[1], down)
    return across, down


@inner
def _slips_at(image: Image, disc: Disc, column: int, dx: int, dy: int) -> tuple[Lanes, Lanes]:
    across = load(disc.column_slips, column + image.radius + dx)
    return across, load(disc.row_slips, (image.radius + dy) * LANES)


@inner
def _slip_rows(image: Image, disc: Disc, at: int) -> None:
    _x, y = _coordinates(at - image.canvas.start, image.canvas.stride)
    for row in range(2 * image.radius + 1):
        store(disc.row_slips, row * LANES, _slip(y + (row - image.radius), image.radius))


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
    """The columns and rows of a run of pixels."""
    row, column = divmod(first, stride)
    columns = load(LANE, 0) + column
    wraps = floor(columns / stride)
    return columns - wraps * stride, wraps + row
