"""Which pairs of objects the CRF joins (section 2.2), and a topology between the paper's two."""

from collections.abc import Callable

import numpy as np

from vcray.importance.arrays import Bools
from vcray.importance.scenes import Scenes


def full(scenes: Scenes) -> Bools:
    """Every pair."""
    return np.ones(len(scenes.pairs.first), bool)


def category(scenes: Scenes) -> Bools:
    """Pairs within a category."""
    first, second = scenes.pairs
    return np.asarray(scenes.category[first] == scenes.category[second])


def interaction(scenes: Scenes) -> Bools:
    """Pairs within a category, and each person with what they have to do with."""
    involves = scenes.involves()
    return category(scenes) | involves | involves[scenes.reverse]


TOPOLOGIES: dict[str, Callable[[Scenes], Bools]] = {
    topology.__name__: topology for topology in (full, category, interaction)
}
