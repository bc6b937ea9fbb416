"""From the first regions to the last, on their graph: the second round of fusing, and pruning."""

from typing import NamedTuple

import numpy as np

from vcray.complexity.arrays import Counts, Doubles, Floats, Indices
from vcray.complexity.jit.compiler import inner, kernel
from vcray.complexity.jit.lanes import true_indices
from vcray.complexity.jit.scratch import scratch
from vcray.complexity.meanshift.canvas import Canvas, behind
from vcray.complexity.meanshift.forest import join, number
from vcray.complexity.meanshift.luv import Color, are_alike, squared_distance

SIZE = 3  # A region's totals are its sums of L, u and v, and then its size.


class _Graph(NamedTuple):
    """Room for the regions and their borders. Each round works in place, on less of it."""

    totals: Doubles
    means: Floats
    parents: Indices
    nearest: Counts
    borders: Indices


def merge_regions(
    labels: Indices, painted: Floats, canvas: Canvas, reach: float, min_density: int
) -> Doubles:
    """Fuse neighbours within `reach`, then join each small region to its nearest in colour.

    Renumbers `labels` and returns the regions' totals. Region 0, the blanks, borders on nothing.
    """
    regions = int(labels.max()) + 1
    graph = _Graph(
        scratch("totals", (regions, 4), np.float64),
        scratch("means", (regions, 3), np.float32),
        scratch("parents", (regions,), np.uint32),
        scratch("nearest", (regions,), np.int64),
        scratch("borders", (2 * canvas.size, 2), np.uint32),
    )
    return _merge(graph, labels, painted, canvas, reach, min_density)


@kernel
def _merge(
    graph: _Graph, labels: Indices, painted: Floats, canvas: Canvas, reach: float, min_density: int
) -> Doubles:
    totals, means, parents, nearest, borders = graph
    _add_up(labels, painted, totals)
    borders = _find_borders(labels, canvas, borders)
    final = np.arange(len(totals), dtype=np.uint32)
    _begin_round(totals, means, parents)
    _fuse(means, borders, reach, parents)
    while True:
        totals, borders = _contract(parents[: len(totals)], totals, borders, min_density)
        _renumber(final, parents)
        if len(borders) == 0:
            _renumber(labels, final)
            return totals
        _begin_round(totals, means, parents)
        _find_nearest(means, borders, nearest[: len(totals)])
        for region in range(1, len(totals)):
            if totals[region, SIZE] < min_density:
                join(parents, np.uint32(region), np.uint32(nearest[region]))


@inner
def _renumber(labels: Indices, numbers: Indices) -> None:
    for i in range(len(labels)):
        labels[i] = numbers[labels[i]]


@inner
def _add_up(labels: Indices, painted: Floats, totals: Doubles) -> None:
    region, light, u, v, size = labels[0], 0.0, 0.0, 0.0, 0.0
    met = 0  # Regions come in order, so each is cleared at its first run.
    for p in range(len(labels)):  # A run at a time. The last run is blank, and is never added.
        if labels[p] != region:
            for column, value in enumerate((light, u, v, size)):
                totals[region, column] = value + (totals[region, column] if region < met else 0)
            met = max(met, region + 1)
            region, light, u, v, size = labels[p], 0.0, 0.0, 0.0, 0.0
        light, u, v, size = light + painted[0, p], u + painted[1, p], v + painted[2, p], size + 1


@inner
def _find_borders(labels: Indices, canvas: Canvas, borders: Indices) -> Indices:
    """Every pair of 4-adjacent regions, at least once: each stretch of border, not each pixel."""
    own, left = behind(labels, canvas, 0), behind(labels, canvas, 1)
    up, corner = behind(labels, canvas, canvas.stride), behind(labels, canvas, canvas.stride + 1)
    begins = np.empty(len(own), np.bool_)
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
def _begin_round(totals: Doubles, means: Floats, parents: Indices) -> None:
    for region in range(len(totals)):
        parents[region], share = region, 1 / totals[region, SIZE]
        for channel in range(3):
            means[region, channel] = totals[region, channel] * share


@inner
def _color(means: Floats, region: np.uint32) -> Color:
    return means[region, 0], means[region, 1], means[region, 2]


@inner
def _fuse(means: Floats, borders: Indices, reach: float, parents: Indices) -> None:
    for i in range(len(borders)):
        a, b = borders[i, 0], borders[i, 1]
        if are_alike(_color(means, a), _color(means, b), reach):
            join(parents, a, b)


@inner
def _find_nearest(means: Floats, borders: Indices, nearest: Counts) -> None:
    """Put each region's nearest neighbour in the low 32 bits. A tie goes to the earlier one."""
    # A distance's bits above a neighbour's number: the least key is the nearest, with no branch.
    nearest[:] = np.iinfo(np.int64).max
    for i in range(len(borders)):
        a, b = borders[i, 0], borders[i, 1]
        distance = np.float32(squared_distance(_color(means, a), _color(means, b), np.float32(1)))
        key = np.int64(distance.view(np.int32)) << 32
        nearest[a], nearest[b] = min(nearest[a], key | b), min(nearest[b], key | a)


@inner
def _contract(
    parents: Indices, totals: Doubles, borders: Indices, min_density: int
) -> tuple[Doubles, Indices]:
    """Number the joined regions in `parents`; give their totals, and the small ones' borders."""
    joined = totals[: number(parents)]
    for region in range(len(totals)):  # A region's new number is never above its old one.
        for column in range(4):
            value, totals[region, column] = totals[region, column], 0
            joined[parents[region], column] += value
    is_small = np.empty(len(joined), np.bool_)
    for region in range(len(joined)):
        is_small[region] = joined[region, SIZE] < min_density
    count = np.uint64(0)
    for i in range(len(borders)):
        a, b = parents[borders[i, 0]], parents[borders[i, 1]]
        borders[count, 0], borders[count, 1] = a, b
        count += np.uint64((a != b) & (is_small[a] | is_small[b]))
    return joined, borders[:count]
