"""How alike some sets are, and how alike they have to be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vcray.complexity.arrays import Doubles

MOST_DIFFERENCE = 0.1
"""Standardised differences stay under this."""
MOST_RATIO = 1.25
"""Ratios of standard deviations lie between this and its inverse."""


class Balance(NamedTuple):
    """The means and the sample standard deviations, by set and column."""

    means: Doubles
    spreads: Doubles

    @classmethod
    def of(cls, sets: Sequence[Doubles]) -> "Balance":
        """Each set has a row for each of at least two images."""
        # Measured from its first value, a constant column has no spread from rounding.
        means = [rows[0] + (rows - rows[0]).mean(axis=0) for rows in sets]
        spreads = [(rows - rows[0]).std(axis=0, ddof=1) for rows in sets]
        return cls(np.array(means), np.array(spreads))

    @property
    def differences(self) -> Doubles:
        """By set, other set and column: the means' difference, over the pooled spread."""
        variances = self.spreads**2
        pooled = np.sqrt((variances[:, None] + variances) / 2)
        return _quotient(self.means[:, None] - self.means, pooled, of_zeros=0)

    @property
    def ratios(self) -> Doubles:
        """By set, other set and column."""
        return _quotient(self.spreads[:, None], self.spreads, of_zeros=1)

    @property
    def is_alike(self) -> bool:
        """Whether every two sets are within both limits, in every column."""
        return bool(self.differences.max() < MOST_DIFFERENCE and self.ratios.max() <= MOST_RATIO)


def _quotient(above: Doubles, below: Doubles, of_zeros: float) -> Doubles:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((above == 0) & (below == 0), of_zeros, above / below)
