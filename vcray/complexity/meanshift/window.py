"""The window of a point anywhere.

Points scatter as they move, so a lane is a pixel of one window. A window is read in tiles of 6 rows
by 8 columns, two rows to a vector. Radius 3 is one tile, and a larger radius is more of them.
"""

import numpy as np

from vcray.complexity.arrays import Floats
from vcray.complexity.jit.compiler import inner
from vcray.complexity.jit.lanes import (
    LANE,
    LANES,
    Lanes,
    floor,
    fma,
    load,
    load_halves,
    spread,
    store,
    where,
    zip_blocks,
)
from vcray.complexity.meanshift.points import (
    CELL,
    PITCH,
    WEIGHT,
    Batch,
    Image,
    L,
    U,
    V,
    X,
    Y,
    is_near,
)

_TILE_ROWS, _TILE_COLUMNS = 6, 8
_ROW, _COLUMN = np.divmod(LANE, _TILE_COLUMNS)
# A tile's count and its sums of columns and rows are small, so one float holds all three exactly.
_PER_COLUMN, _PER_ROW = 2**6, 2**14
_TALLY = 1 + _PER_COLUMN * _COLUMN + _PER_ROW * _ROW


@inner
def sum_windows(image: Image, batch: Batch, moving: int) -> None:
    """Fill in the sums of the first `moving` points."""
    first, last = 1 - image.radius, image.radius
    for top in range(first, last + 1, _TILE_ROWS):
        for left in range(first, last + 1, _TILE_COLUMNS):
            _sum_tile(image, batch, moving, left, top)
            _add_tile(batch, moving, left, top, top == left == first)


@inner
def _sum_tile(image: Image, batch: Batch, moving: int, left: int, top: int) -> None:
    """Sum one tile of each point's window, down to four parts of each of four sums."""
    planes, stride, radius = image.planes, image.canvas.stride, image.radius
    plane, points = planes.shape[1], batch.points
    columns, rows = load(_COLUMN, 0) + left, load(_ROW, 0) + top
    for i in range(moving):
        corner = batch.pixels[CELL + i] + top * stride + left
        dx = columns - points[X + i]
        tally = sum_l = sum_u = sum_v = spread(0)
        for row in range(0, _TILE_ROWS, 2):
            p = corner + row * stride
            dy = rows + row - points[Y + i]
            dl = load_halves(planes, p, stride) - points[L + i]
            du = load_halves(planes, p + plane, stride) - points[U + i]
            dv = load_halves(planes, p + 2 * plane, stride) - points[V + i]
            inside = fma(dy, dy, dx * dx) < radius * radius
            near = inside & is_near(image, dl, du, dv, spread(points[WEIGHT + i]))
            tally = tally + where(near, load(_TALLY, 0) + row * _PER_ROW, 0)
            sum_l = sum_l + where(near, dl, 0)
            sum_u = sum_u + where(near, du, 0)
            sum_v = sum_v + where(near, dv, 0)
        a, b = zip_blocks(tally, sum_u, 8)
        c, d = zip_blocks(sum_l, sum_v, 8)
        a, b = zip_blocks(a + b, c + d, 4)
        store(batch.tiles, i * LANES, a + b)


@inner
def _sums_of_four(tiles: Floats, point: int) -> Lanes:
    """Add up the parts for four points: four tallies, then four sums of L, of u and of v."""
    a, b = zip_blocks(load(tiles, point * LANES), load(tiles, (point + 2) * LANES), 2)
    c, d = zip_blocks(load(tiles, (point + 1) * LANES), load(tiles, (point + 3) * LANES), 2)
    a, b = zip_blocks(a + b, c + d, 1)
    return a + b


@inner
def _add_tile(batch: Batch, moving: int, left: int, top: int, is_first: bool) -> None:
    """Turn the tile's sums round so that a lane is a point again, and add them to the window's."""
    tiles = batch.tiles
    for i in range(0, moving, LANES):
        a, b = zip_blocks(_sums_of_four(tiles, i), _sums_of_four(tiles, i + 8), 8)
        c, d = zip_blocks(_sums_of_four(tiles, i + 4), _sums_of_four(tiles, i + 12), 8)
        tally, sum_l = zip_blocks(a, c, 4)
        sum_u, sum_v = zip_blocks(b, d, 4)
        rows = floor(tally * (1 / _PER_ROW))
        tally = fma(rows, -_PER_ROW, tally)
        columns = floor(tally * (1 / _PER_COLUMN))
        count = fma(columns, -_PER_COLUMN, tally)
        sum_x, sum_y = fma(count, left, columns), fma(count, top, rows)
        for row, value in enumerate((sum_x, sum_y, sum_l, sum_u, sum_v, count)):
            at = row * PITCH + i
            store(batch.sums, at, value if is_first else value + load(batch.sums, at))
