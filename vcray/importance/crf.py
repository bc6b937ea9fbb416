"""The CRF of equation 1: inference by ICM or by enumeration, and the search for its weights."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from vcray.importance.arrays import Bools, Doubles, Ints
from vcray.importance.nodes import NodePotentials
from vcray.importance.scenes import Scenes

MOST_ENUMERATED = 17  # Objects in a scene. The largest in Abstract Scenes has as many.
_CLEAR_GAIN = 1e-9  # Below this, two labellings tie and rounding alone sets them apart.


class Weights(NamedTuple):
    """Of the semantic, the location and the edge potentials."""

    alpha: float
    beta: float
    lambda_: float


# Scaling all three changes nothing, so the greater of alpha and beta is 1.
GRID = [
    Weights(alpha, beta, lambda_)
    for lambda_, alpha, beta in product(
        (0.01, 0.03, 0.1, 0.3, 1.0, 3.0), *[(0.0, 0.1, 0.25, 0.5, 0.75, 1.0)] * 2
    )
    if max(alpha, beta) == 1
]


class _Graphs(NamedTuple):
    """Scenes of one size. Edges add `y @ bias + y @ coupling @ y / 2`, and a constant."""

    rows: Ints
    bias: Doubles
    coupling: Doubles


class Crf:
    """The graphs of some scenes. `edges` has a 2 by 2 table for each of `scenes.pairs`."""

    def __init__(self, scenes: Scenes, nodes: NodePotentials, edges: Doubles) -> None:
        self._nodes = np.array(nodes)
        bias = scenes.total(edges[:, 1, 0] - edges[:, 0, 0])
        coupling = edges[:, 1, 1] - edges[:, 1, 0] - edges[:, 0, 1] + edges[:, 0, 0]
        size_of_pair = scenes.sizes[scenes.scene[scenes.pairs.first]]
        self._graphs = []
        for size in np.unique(scenes.sizes[scenes.sizes > 0]):
            rows = scenes.objects_of(np.flatnonzero(scenes.sizes == size)).reshape(-1, size)
            square = np.zeros((len(rows), size, size))
            values = coupling[size_of_pair == size].reshape(len(rows), size * (size - 1))
            square[:, ~np.eye(size, dtype=bool)] = values
            self._graphs.append(_Graphs(rows, bias[rows], square))

    def icm(self, grid: list[Weights]) -> Bools:
        """Iterated conditional modes from the nodes' own best labels: one row a weighting."""
        weights = np.array(grid)
        unary, lambda_ = weights[:, :2] @ self._nodes, weights[:, 2:]
        result = np.empty(unary.shape, bool)
        for rows, bias, coupling in self._graphs:
            own = unary[:, rows]
            labels = (own > 0).astype(float)
            has_moved = True
            while has_moved:  # Each move raises the score, so this ends.
                has_moved = False
                for node in range(rows.shape[1]):
                    pull = bias[:, node] + np.einsum("gsn,sn->gs", labels, coupling[:, node])
                    label = labels[:, :, node]
                    moves = (own[:, :, node] + lambda_ * pull) * (1 - 2 * label) > _CLEAR_GAIN
                    label[moves] = 1 - label[moves]
                    has_moved |= bool(moves.any())
            result[:, rows] = labels > 0
        return result

    def exact(self, weights: Weights, start: Bools) -> Bools:
        """The best labels of all. A scene keeps those of `start` in a tie, or if too big."""
        unary, result = np.array(weights[:2]) @ self._nodes, start.copy()
        for graphs in self._graphs:
            size = graphs.rows.shape[1]
            if size > MOST_ENUMERATED:
                continue
            states, bits = _states(size), 1 << np.arange(size)
            for rows, bias, coupling in zip(*graphs, strict=True):
                fields = unary[rows] + weights.lambda_ * (bias + states @ coupling / 2)
                scores = (fields * states).sum(axis=1)
                if scores.max() > scores[start[rows] @ bits] + _CLEAR_GAIN:
                    result[rows] = states[scores.argmax()]
        return result

    def best_weights(self, important: Bools) -> Weights:
        """Section 2.5: the most accurate point of the grid; of equals, the least lambda."""
        return GRID[int((self.icm(GRID) == important).sum(axis=1).argmax())]


@cache
def _states(size: int) -> Doubles:
    return np.asarray(np.arange(1 << size)[:, None] >> np.arange(size) & 1, float)
