"""Names for array types, and three ways to index arrays."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]


def runs(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that begin at `starts`, one after another."""
    shifts: Ints = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts), dtype=np.int64)


def at(values: Doubles | Ints, places: Ints) -> Doubles:
    """The values at these places, and NaN for a place of -1."""
    return np.append(values, np.nan)[places]


def one_hot(values: Ints, count: int) -> Doubles:
    """A column for each number below `count`."""
    return np.equal.outer(values, np.arange(count)).astype(float)
