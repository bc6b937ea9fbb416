"""The window of a point anywhere.

Points scatter as they move, so a lane is a pixel of one window. A window is read in tiles of 6 rows
by 8 columns, a row or two to a vector. Radius 3 is one tile, and a larger radius is more of them.
"""

import numpy as np

from vcray.complexity.arrays import Floats
from vcray.complexity.jit.compiler import inner
from vcray.complexity.jit.lanes import (
    LANES,
    Lanes,
    Mask,
    add_where,
    fma,
    fold,
    load,
    load_rows,
    nan_where,
    next_up_where,
    spread,
    store,
    where,
    zip_blocks,
)
from vcray.complexity.meanshift.points import (
    CELL,
    PARTS,
    PER_COLUMN,
    PER_ROW,
    PITCH,
    SCALE,
    TILE_ROWS,
    Batch,
    Image,
    L,
    U,
    V,
    X,
    Y,
    compare,
    untally,
)

_TILE_COLUMNS = 8
_ROW, _COLUMN = np.divmod(np.arange(TILE_ROWS * _TILE_COLUMNS, dtype=np.float32), _TILE_COLUMNS)
_TALLY = 1 + PER_COLUMN * _COLUMN + PER_ROW * _ROW
# A vector of points has its parts in two halves: the second starts at the ninth point, or at u.
_SECOND_HALF = 8 * PARTS if LANES == 16 else 8

_Terms = tuple[Lanes, Lanes, Lanes, Lanes]  # The tally, L, u and v.


@inner
def sum_windows(image: Image, batch: Batch, moving: int) -> None:
    """Fill in the sums of the first `moving` points."""
    first, last = 1 - image.radius, image.radius
    for top in range(first, last + 1, TILE_ROWS):
        if LANES == _TILE_COLUMNS:
            _measure_rows(image, batch, moving, top)
        for left in range(first, last + 1, _TILE_COLUMNS):
            _sum_tile(image, batch, moving, left, top)
            _add_tile(batch, moving, left, top, top == left == first)


@inner
def _measure_rows(image: Image, batch: Batch, moving: int, top: int) -> None:
    """For each point and row, the least dx² at which dx² + dy², in float32, reaches the radius².

    Many pixels lie exactly on a window's edge, so the counts depend on the last bit of this.
    """
    edge = np.float32(image.radius**2)
    half_step = (edge - np.nextafter(edge, np.float32(0))) * np.float32(0.5)
    for i in range(0, moving, LANES):
        y = load(batch.points, Y + i)
        for row in range(TILE_ROWS):
            dy = (top + row) - y
            room = fma(0 - dy, dy, edge) - half_step
            store(batch.room, row * PITCH + i, next_up_where(fma(dy, dy, room) < edge, room))


@inner
def _sum_tile(image: Image, batch: Batch, moving: int, left: int, top: int) -> None:
    """Sum one tile of each point's window, down to four parts of each of four sums.

    Both widths of vector add in the same order, and so round alike.
    """
    for i in range(moving):
        tally, sum_l, sum_u, sum_v = _sum_alternate_rows(image, batch, i, left, top, 0)
        if LANES == _TILE_COLUMNS:
            odd = _sum_alternate_rows(image, batch, i, left, top, 1)
            store(batch.tiles, i * PARTS, fold(tally + odd[0], sum_l + odd[1], 4))
            store(batch.tiles, i * PARTS + LANES, fold(sum_u + odd[2], sum_v + odd[3], 4))
        else:
            store(batch.tiles, i * PARTS, fold(fold(tally, sum_u, 8), fold(sum_l, sum_v, 8), 4))


@inner
def _sum_alternate_rows(
    image: Image, batch: Batch, i: int, left: int, top: int, first: int
) -> _Terms:
    """By column, for every second row from `first` on. 16 lanes also hold the rows between."""
    near, (tally, dl, du, dv) = _read_row(image, batch, i, left, top, first)
    tallies, sum_l = where(near, tally, 0), where(near, dl, 0)
    sum_u, sum_v = where(near, du, 0), where(near, dv, 0)
    for row in range(first + 2, TILE_ROWS, 2):
        near, (tally, dl, du, dv) = _read_row(image, batch, i, left, top, row)
        tallies, sum_l = add_where(near, tallies, tally), add_where(near, sum_l, dl)
        sum_u, sum_v = add_where(near, sum_u, du), add_where(near, sum_v, dv)
    return tallies, sum_l, sum_u, sum_v


@inner
def _read_row(
    image: Image, batch: Batch, i: int, left: int, top: int, row: int
) -> tuple[Mask, _Terms]:
    """Which pixels of the tile's row are near to point `i`, and what each would add."""
    planes, stride, points = image.planes, image.canvas.stride, batch.points
    plane, p = planes.shape[1], batch.pixels[np.uint64(CELL + i)] + (top + row) * stride + left
    pixels = (
        load_rows(planes, p, stride),
        load_rows(planes, p + plane, stride),
        load_rows(planes, p + 2 * plane, stride),
    )
    color = _field(points, L, i), _field(points, U, i), _field(points, V, i)
    dx = load(_COLUMN, 0) + left - _field(points, X, i)
    scale = _field(points, SCALE, i)
    if LANES == _TILE_COLUMNS:  # With no registers for masks, a NaN is the cheaper way to say no.
        outside = nan_where(dx * dx >= _field(batch.room, row * PITCH, i))
        (dl, du, dv), distance = compare(pixels, color, scale, outside)
        near = distance < image.range_squared
    else:
        dy = load(_ROW, row * _TILE_COLUMNS) + top - _field(points, Y, i)
        (dl, du, dv), distance = compare(pixels, color, scale, spread(0))
        near = (fma(dy, dy, dx * dx) < image.radius * image.radius) & (
            distance < image.range_squared
        )
    return near, (load(_TALLY, row * _TILE_COLUMNS), dl, du, dv)


@inner
def _field(points: Floats, field: int, i: int) -> Lanes:
    return spread(points[np.uint64(field + i)])


@inner
def _sums_of_four(tiles: Floats, at: int) -> Lanes:
    """Add up the parts for four points: their four tallies, then their four sums of L, and on."""
    even = fold(load(tiles, at), load(tiles, at + 2 * PARTS), 2)
    odd = fold(load(tiles, at + PARTS), load(tiles, at + 3 * PARTS), 2)
    return fold(even, odd, 1)


@inner
def _sums_of_halves(tiles: Floats, at: int) -> tuple[Lanes, Lanes]:
    """The tallies and sums of L, then those of u and of v, for four points of every eight."""
    a, b = zip_blocks(_sums_of_four(tiles, at), _sums_of_four(tiles, at + _SECOND_HALF), 8)
    return a, b


@inner
def _add_tile(batch: Batch, moving: int, left: int, top: int, is_first: bool) -> None:
    """Turn the tile's sums round so that a lane is a point again, and add them to the window's."""
    for i in range(0, moving, LANES):
        a, b = _sums_of_halves(batch.tiles, i * PARTS)
        c, d = _sums_of_halves(batch.tiles, (i + 4) * PARTS)
        tally, sum_l = zip_blocks(a, c, 4)
        sum_u, sum_v = zip_blocks(b, d, 4)
        sum_x, sum_y, count = untally(tally, left, top)
        for row, value in enumerate((sum_x, sum_y, sum_l, sum_u, sum_v, count)):
            at = row * PITCH + i
            store(batch.sums, at, value if is_first else value + load(batch.sums, at))
