"""Choosing among scores that are in ascending order. A choice is an array of places."""

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]


def spread_over_range(values: NDArray[np.float64], count: int) -> Places:
    """`count` places, as evenly spaced in value as can be.

    No value is taken twice until each has been taken once, and so on.
    """
    repeat = np.arange(len(values)) - np.searchsorted(values, values)  # 0 for a value's first.
    rounds = np.searchsorted(np.bincount(repeat).cumsum(), count, side="right")
    taken, last_round = np.flatnonzero(repeat < rounds), np.flatnonzero(repeat == rounds)
    return np.union1d(taken, last_round[_evenly(values[last_round], count - len(taken))])


def along_percentiles(total: int, stops: int, each: int) -> dict[int, Places]:
    """Up to `each` places at equally spaced percentiles from 0 to 100, and no place twice."""
    stops = min(stops, total)
    each = min(each, total // max(stops, 1))
    return {
        round(100 * share): np.arange(each) + int(share * (total - each) + 0.5)
        for share in np.linspace(0, 1, stops).tolist()
    }


def _evenly(values: NDArray[np.float64], count: int) -> Places:
    """Equal steps along values that all differ. A gap wider than a step counts as one step."""
    if count < 2:
        middle = values[[0, -1]].mean() if count else 0
        return np.argsort(abs(values - middle), kind="stable")[:count]
    gaps = np.diff(values)
    widest = np.sort(gaps)[::-1]
    # The step, if none, one, two... of the gaps are wider than it.
    steps = widest[::-1].cumsum()[::-1][: count - 1] / np.arange(count - 1, 0, -1)
    step = steps[np.argmax(widest[: count - 1] <= steps)]
    line = np.r_[0, np.minimum(gaps, step).cumsum()]
    nearest = np.searchsorted((line[1:] + line[:-1]) / 2, np.linspace(0, line[-1], count))
    order = np.arange(count)  # Rounding can send two steps to one value: the second moves on.
    return np.minimum(np.maximum.accumulate(nearest - order), len(values) - count) + order
