"""The three edge potentials (section 2.4). Each is a 2 by 2 table a pair, by the two labels."""

import numpy as np

from vcray.importance.arrays import Doubles, Ints
from vcray.importance.labels import Labelled
from vcray.importance.scenes import Scenes

POTENTIALS = ("correlation", "probability", "image")
_AGREEMENT = np.eye(2)


class EdgeModel:
    """For each two kinds of object, statistics over the scenes in which both occur."""

    def __init__(self, known: Labelled) -> None:
        cell = _cell(known.scenes)
        count = np.bincount(cell, minlength=len(known.scenes.vocabulary.kinds) ** 2)

        def mean(values: Doubles) -> Doubles:
            return np.asarray(np.bincount(cell, values, len(count)) / np.maximum(count, 1))

        p, q = (known.occurrence[side] for side in known.scenes.pairs)
        dp, dq = p - mean(p)[cell], q - mean(q)[cell]
        spread = np.sqrt(mean(dp * dp) * mean(dq * dq))
        self._correlation = mean(dp * dq) / np.where(spread > 1e-12, spread, np.inf)
        # The paper sums over the scenes. The mean keeps common pairs from drowning the others.
        joint = [[mean(first * second) for second in (1 - q, q)] for first in (1 - p, p)]
        self._probability = np.moveaxis(np.array(joint), 2, 0)

    def potentials(self, scenes: Scenes) -> dict[str, Doubles]:
        """Each potential, for each of `scenes.pairs`."""
        cell = _cell(scenes)
        return {
            # The paper's "0 when i = j" is a slip: its text rewards agreement only.
            "correlation": np.multiply.outer(self._correlation[cell], _AGREEMENT),
            "probability": self._probability[cell],
            "image": np.multiply.outer(np.exp(-_image_distance(scenes)), _AGREEMENT),
        }


def _cell(scenes: Scenes) -> Ints:
    first, second = scenes.pairs
    return scenes.kind[first] * len(scenes.vocabulary.kinds) + scenes.kind[second]


def _image_distance(scenes: Scenes) -> Doubles:
    """Euclidean, over x, y, depth and an indicator vector of the category."""
    first, second = scenes.pairs
    position = scenes.position()
    apart = ((position[first] - position[second]) ** 2).sum(axis=1)
    return np.asarray(np.sqrt(apart + 2 * (scenes.category[first] != scenes.category[second])))
