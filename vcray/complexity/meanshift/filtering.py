"""The mean-shift filter (Comaniciu and Meer, 2002): every pixel climbs to the mode near it.

A point (x, y, L, u, v) starts at each pixel and moves to the mean of the pixels that are near it in
both position and colour, until it stops. Points move a batch at a time, in rounds, and those that
have stopped drop out. So the vectors stay full and no branch depends on the picture.
"""

import numpy as np

from vcray.complexity.arrays import Floats
from vcray.complexity.jit.compiler import inner, kernel
from vcray.complexity.jit.lanes import (
    LANE,
    LANES,
    floor,
    load,
    offset,
    store_chosen,
)
from vcray.complexity.meanshift.canvas import Canvas
from vcray.complexity.meanshift.first_window import begin, measure_disc
from vcray.complexity.meanshift.points import (
    BATCH,
    CELL,
    COUNT,
    ORIGIN,
    PITCH,
    SHORTEST_MOVE,
    Batch,
    Image,
    L,
    U,
    V,
    X,
    Y,
    lightness_scale,
    new_batch,
    shift,
)
from vcray.complexity.meanshift.window import sum_windows

_MAX_MOVES = 100


@kernel
def filter_pixels(planes: Floats, out: Floats, canvas: Canvas, radius: int, reach: float) -> None:
    """Write each pixel's mode to `out`, for a spatial `radius` and a `reach` in colour."""
    image = Image(planes, canvas, radius, np.float32(reach * reach))
    disc, batch = measure_disc(image), new_batch()
    for start in range(canvas.start, canvas.stop, BATCH):
        moving = size = min(BATCH, canvas.stop - start)
        begin(image, disc, batch, start, size)
        for move in range(1, _MAX_MOVES + 1):
            shortest = SHORTEST_MOVE if move < _MAX_MOVES else np.inf
            moving = _move(batch, moving, size - moving, canvas.stride, shortest)
            if moving == 0:
                break
            sum_windows(image, batch, moving)
        _write_modes(batch, start, size, out)


@inner
def _write_modes(batch: Batch, start: int, size: int, out: Floats) -> None:
    """Put the modes in order while they are in the cache, so that `out` is written straight on."""
    for i in range(size):
        place = np.uint32(batch.origins[i] - start)
        for field in (L, U, V):
            batch.sums[np.uint32(field + place)] = batch.modes[np.uint32(field + i)]
    for channel, field in enumerate((L, U, V)):
        target, ordered = out[channel][start : start + size], batch.sums[field:]
        for i in range(size):
            target[i] = ordered[i]


@inner
def _move(batch: Batch, moving: int, stopped: int, stride: int, shortest: float) -> int:
    """Move each point to its window's mean, set aside those that stop, and count the others."""
    points, pixels, sums = batch.points, batch.pixels, batch.sums
    kept = 0
    for i in range(0, moving, LANES):
        window = (
            load(sums, X + i),
            load(sums, Y + i),
            load(sums, L + i),
            load(sums, U + i),
            load(sums, V + i),
            load(sums, COUNT + i),
        )
        x, y, (dl, du, dv), length = shift(
            window, load(points, X + i), load(points, Y + i), load(points, L + i)
        )
        is_point = load(LANE, 0) < moving - i
        goes_on, stops = is_point & (length >= shortest), is_point & (length < shortest)

        light, u, v = load(points, L + i) + dl, load(points, U + i) + du, load(points, V + i) + dv
        cell = offset(offset(load(pixels, CELL + i), floor(y), stride), floor(x), 1)
        origin = load(pixels, ORIGIN + i)
        for row, value in enumerate(
            (x - floor(x), y - floor(y), light, u, v, lightness_scale(light))
        ):
            store_chosen(points, row * PITCH + kept, value, goes_on)
        store_chosen(pixels, CELL + kept, cell, goes_on)
        kept += store_chosen(pixels, ORIGIN + kept, origin, goes_on)
        for field, value in (L, light), (U, u), (V, v):
            store_chosen(batch.modes, field + stopped, value, stops)
        stopped += store_chosen(batch.origins, stopped, origin, stops)
    return kept
