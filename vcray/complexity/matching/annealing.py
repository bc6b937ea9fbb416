"""Simulated annealing on sets of images: swap a member for another image, and keep that or not.

Two spreads are compared by their `mismatch`, |a² - b²| / (a² + b²), which needs no logarithm.
"""

import math
from typing import NamedTuple

import numpy as np

from vcray.complexity.arrays import Counts, Doubles
from vcray.complexity.jit.compiler import inner, kernel
from vcray.complexity.matching.balance import MOST_DIFFERENCE, MOST_RATIO

MOST_MISMATCH = (MOST_RATIO**2 - 1) / (MOST_RATIO**2 + 1)
_MISMATCH_WEIGHT = 0.025  # Closer spreads are worth a larger difference, but only by 0.006.
_NO_VARIANCE = 1e-10


class Sets(NamedTuple):
    """The pool, and who is in which set. The sets' members follow each other in `members`."""

    values: Doubles
    """By image and column."""
    scores: Doubles
    """What the first two sets are to lie apart in. Empty, if they are only to be alike."""
    sizes: Counts
    members: Counts
    set_of_slot: Counts
    slot_of_image: Counts
    """-1 for an image that is in no set."""


class Swaps(NamedTuple):
    """Swaps to try, each with the factor by which it may raise the cost."""

    slots: Counts
    images: Counts
    tolerances: Doubles


class Aim(NamedTuple):
    """The cost: squares of what exceeds the first two, plus `pull` times what the gap lacks."""

    difference: float
    mismatch: float
    pull: float = 0.0
    gap: float = 0.0


@kernel
def anneal(sets: Sets, swaps: Swaps, aim: Aim, best: Counts, lowest: float) -> tuple[float, bool]:
    """Try the swaps in turn. Alike sets with a loss under `lowest` are copied to `best`.

    The loss is minus the gap, or else the largest difference. Returns the lowest loss, and whether
    the sets are alike at the end.
    """
    values, scores, sizes, members, set_of_slot, slot_of_image = sets
    means, variances = np.zeros((2, len(sizes), values.shape[1]))
    gap = _measure(sets, means, variances)
    cost, difference, mismatch = _all_pairs(means, variances, aim)
    loss = _loss(difference, mismatch, gap, len(scores))
    if loss < lowest:
        lowest = loss
        for slot in range(len(members)):
            best[slot] = members[slot]
    current, share = -1, 0.0
    unsaved = list(range(len(members)))  # The slots in which `best` may differ.
    for step in range(len(swaps.slots)):
        slot, new = swaps.slots[step], swaps.images[step]
        old, other_slot = members[slot], slot_of_image[new]
        one, other = set_of_slot[slot], set_of_slot[other_slot] if other_slot >= 0 else -1
        if one == other:
            continue
        if one != current:
            current, (share, _, _) = one, _pairs_of(one, means, variances, aim)

        new_gap = gap
        _replace(values, old, new, one, sizes[one], means, variances)
        if len(scores):
            new_gap += (scores[new] - scores[old]) * _sign(one) / sizes[one]
        if other >= 0:  # Only where two sets share a pool, so that `one` is in every pair.
            _replace(values, new, old, other, sizes[other], means, variances)
            new_gap += (scores[old] - scores[new]) * _sign(other) / sizes[other]
        new_share, difference, mismatch = _pairs_of(one, means, variances, aim)

        loss = _loss(difference, mismatch, new_gap, len(scores))
        if loss < lowest:  # Then the pairs without this set decide.
            _, difference, mismatch = _all_pairs(means, variances, aim)
            loss = _loss(difference, mismatch, new_gap, len(scores))

        new_cost = cost - share + new_share
        allowed = (abs(cost) + aim.pull * (aim.gap - gap)) * swaps.tolerances[step]
        if loss < lowest or new_cost + aim.pull * (aim.gap - new_gap) <= allowed:
            cost, share, gap = new_cost, new_share, new_gap
            members[slot], slot_of_image[new], slot_of_image[old] = new, slot, other_slot
            unsaved.append(slot)
            if other >= 0:
                members[other_slot] = old
                unsaved.append(other_slot)
            while loss < lowest and unsaved:
                place = unsaved.pop()
                best[place] = members[place]
            lowest = min(lowest, loss)
        else:
            _replace(values, new, old, one, sizes[one], means, variances)
            if other >= 0:
                _replace(values, old, new, other, sizes[other], means, variances)
    _, difference, mismatch = _all_pairs(means, variances, aim)
    return lowest, _loss(difference, mismatch, gap, 0) < math.inf


@inner
def _measure(sets: Sets, means: Doubles, variances: Doubles) -> float:
    """Fill in the means and variances, which are 0, and return the gap."""
    gap = 0.0
    for slot in range(len(sets.members)):
        image, one = sets.members[slot], sets.set_of_slot[slot]
        if len(sets.scores):
            gap += sets.scores[image] * _sign(one) / sets.sizes[one]
        for column in range(means.shape[1]):
            means[one, column] += sets.values[image, column] / sets.sizes[one]
    for slot in range(len(sets.members)):
        image, one = sets.members[slot], sets.set_of_slot[slot]
        for column in range(means.shape[1]):
            offset = sets.values[image, column] - means[one, column]
            variances[one, column] += offset * offset / (sets.sizes[one] - 1)
    return gap


@inner
def _replace(
    values: Doubles, old: int, new: int, one: int, size: int, means: Doubles, variances: Doubles
) -> None:
    for column in range(values.shape[1]):
        leaving, coming, mean = values[old, column], values[new, column], means[one, column]
        means[one, column] = moved = mean + (coming - leaving) / size
        variances[one, column] += (
            (coming - leaving) * (coming - moved + leaving - mean) / (size - 1)
        )


@inner
def _pairs_of(one: int, means: Doubles, variances: Doubles, aim: Aim) -> tuple[float, float, float]:
    """The cost of the pairs that a set is in, and their largest difference and mismatch."""
    cost = largest_difference = largest_mismatch = 0.0
    for other in range(len(means)):
        for column in range(means.shape[1] if other != one else 0):
            first, second = variances[one, column], variances[other, column]
            inverse = 1 / (abs(first + second) + _NO_VARIANCE)
            difference = abs(means[one, column] - means[other, column]) * math.sqrt(2 * inverse)
            mismatch = abs(first - second) * inverse
            beyond = max(difference - aim.difference, 0.0), max(mismatch - aim.mismatch, 0.0)
            cost += beyond[0] * beyond[0] + beyond[1] * beyond[1]
            largest_difference = max(largest_difference, difference)
            largest_mismatch = max(largest_mismatch, mismatch)
    return cost, largest_difference, largest_mismatch


@kernel
def _all_pairs(means: Doubles, variances: Doubles, aim: Aim) -> tuple[float, float, float]:
    total = largest_difference = largest_mismatch = 0.0
    for one in range(len(means)):
        cost, difference, mismatch = _pairs_of(one, means, variances, aim)
        total += cost / 2
        largest_difference = max(largest_difference, difference)
        largest_mismatch = max(largest_mismatch, mismatch)
    return total, largest_difference, largest_mismatch


@inner
def _loss(difference: float, mismatch: float, gap: float, has_gap: int) -> float:
    # The margin keeps rounding from passing what the balance table would show beyond a limit.
    is_alike = difference < MOST_DIFFERENCE - 1e-6 and mismatch < MOST_MISMATCH - 1e-6
    loss = -gap if has_gap else math.sqrt(difference**2 + (_MISMATCH_WEIGHT * mismatch) ** 2)
    return loss if is_alike else math.inf


@inner
def _sign(one: int) -> int:
    return 1 - 2 * one
