"""From the first regions to the last, on their graph: the second round of fusing, and pruning."""

import numpy as np

from vcray.complexity.arrays import Doubles, Floats, Indices
from vcray.complexity.jit.compiler import inner, kernel
from vcray.complexity.jit.lanes import true_indices
from vcray.complexity.meanshift.canvas import Canvas, behind
from vcray.complexity.meanshift.forest import join, number
from vcray.complexity.meanshift.luv import Color, are_alike, squared_distance

SIZE = 3  # A region's totals are its sums of L, u and v, and then its size.


@kernel
def merge_regions(
    labels: Indices, painted: Floats, canvas: Canvas, reach: float, min_density: int
) -> Doubles:
    """Fuse neighbours within `reach`, then join each small region to its nearest in colour.

    Renumbers `labels` and returns the regions' totals. Region 0, the blanks, borders on nothing.
    """
    totals = _add_up(labels, painted)
    borders = _find_borders(labels, canvas)
    final = np.arange(len(totals), dtype=np.uint32)
    parents = _fuse(_mean_colors(totals), borders, reach)
    while True:
        totals, borders = _contract(parents, totals, borders, min_density)
        _renumber(final, parents)
        if len(borders) == 0:
            _renumber(labels, final)
            return totals
        parents = _prune(_mean_colors(totals), totals[:, SIZE], borders, min_density)


@inner
def _renumber(labels: Indices, numbers: Indices) -> None:
    for i in range(len(labels)):
        labels[i] = numbers[labels[i]]


@inner
def _add_up(labels: Indices, painted: Floats) -> Doubles:
    highest = np.uint32(0)
    for p in range(len(labels)):
        highest = max(highest, labels[p])
    totals = np.zeros((highest + 1, 4))
    region, light, u, v, size = labels[0], 0.0, 0.0, 0.0, 0.0
    for p in range(len(labels)):  # A run at a time. The last run is blank, and is never added.
        if labels[p] != region:
            for column, value in enumerate((light, u, v, size)):
                totals[region, column] += value
            region, light, u, v, size = labels[p], 0.0, 0.0, 0.0, 0.0
        light, u, v, size = light + painted[0, p], u + painted[1, p], v + painted[2, p], size + 1
    return totals


@inner
def _find_borders(labels: Indices, canvas: Canvas) -> Indices:
    """Every pair of 4-adjacent regions, at least once: each stretch of border, not each pixel."""
    own, left = behind(labels, canvas, 0), behind(labels, canvas, 1)
    up, corner = behind(labels, canvas, canvas.stride), behind(labels, canvas, canvas.stride + 1)
    begins = np.empty(len(own), np.bool_)
    borders = np.empty((2 * len(own), 2), np.uint32)
    count = 0
    for across, along in (left, up), (up, left):
        for i in range(len(own)):
            is_border = (own[i] != across[i]) & (own[i] != 0) & (across[i] != 0)
            begins[i] = is_border & ((own[i] != along[i]) | (across[i] != corner[i]))
        for i in true_indices(begins):
            borders[count, 0], borders[count, 1] = own[i], across[i]
            count += 1
    return borders[:count]


@inner
def _mean_colors(totals: Doubles) -> Floats:
    means = np.empty((len(totals), 3), np.float32)
    for region in range(len(totals)):
        share = 1 / totals[region, SIZE]
        for channel in range(3):
            means[region, channel] = totals[region, channel] * share
    return means


@inner
def _color(means: Floats, region: np.uint32) -> Color:
    return means[region, 0], means[region, 1], means[region, 2]


@inner
def _fuse(means: Floats, borders: Indices, reach: float) -> Indices:
    parents = np.arange(len(means), dtype=np.uint32)
    for i in range(len(borders)):
        a, b = borders[i, 0], borders[i, 1]
        if are_alike(_color(means, a), _color(means, b), reach):
            join(parents, a, b)
    return parents


@inner
def _prune(means: Floats, sizes: Doubles, borders: Indices, min_density: int) -> Indices:
    """One round, in which all small regions choose at once. A tie goes to the earlier neighbour."""
    # A distance's bits above a neighbour's number: the least key is the nearest, with no branch.
    nearest = np.full(len(means), np.iinfo(np.int64).max)
    for i in range(len(borders)):
        a, b = borders[i, 0], borders[i, 1]
        distance = np.float32(squared_distance(_color(means, a), _color(means, b), np.float32(1)))
        key = np.int64(distance.view(np.int32)) << 32
        nearest[a], nearest[b] = min(nearest[a], key | b), min(nearest[b], key | a)
    parents = np.arange(len(means), dtype=np.uint32)
    for region in range(1, len(means)):
        if sizes[region] < min_density:
            join(parents, np.uint32(region), np.uint32(nearest[region]))
    return parents


@inner
def _contract(
    parents: Indices, totals: Doubles, borders: Indices, min_density: int
) -> tuple[Doubles, Indices]:
    """Number the joined regions in `parents`; give their totals, and the small ones' borders."""
    joined = np.zeros((number(parents), 4))
    for region in range(len(totals)):
        for column in range(4):
            joined[parents[region], column] += totals[region, column]
    is_small = np.empty(len(joined), np.bool_)
    for region in range(len(joined)):
        is_small[region] = joined[region, SIZE] < min_density
    count = np.uint64(0)
    for i in range(len(borders)):
        a, b = parents[borders[i, 0]], parents[borders[i, 1]]
        borders[count, 0], borders[count, 1] = a, b
        count += np.uint64((a != b) & (is_small[a] | is_small[b]))
    return joined, borders[:count]
