"""The node potentials: linear SVMs on semantic and on location features (section 2.3)."""

from typing import NamedTuple

import numpy as np
from sklearn.svm import LinearSVC

from vcray.importance.arrays import Floats, Ints
from vcray.importance.clip_art import EXPRESSIONS, POSES
from vcray.importance.labels import Labelled
from vcray.importance.objects import CATEGORIES, KINDS
from vcray.importance.relations import Relations
from vcray.importance.scenes import Scenes


class NodePotentials(NamedTuple):
    """Each SVM's confidence that each object is important: psi and phi of equation 1."""

    semantic: Floats
    location: Floats


def semantic_features(scenes: Scenes) -> Floats:
    """The scene's counts of each pose and expression, how many see the object, and its category."""
    bearing = np.hstack(
        [_one_hot(scenes.pose, len(POSES)), _one_hot(scenes.expression, len(EXPRESSIONS))]
    )
    counts = np.zeros((len(scenes.sizes), bearing.shape[1]))
    np.add.at(counts, scenes.scene, bearing)
    gaze = scenes.total(Relations(scenes).sees[scenes.reverse])
    return np.column_stack([counts[scenes.scene], gaze, _one_hot(scenes.category, len(CATEGORIES))])


def location_features(scenes: Scenes) -> Floats:
    """Position in x, y and depth, and which of the 58 objects it is."""
    return np.column_stack([scenes.position, _one_hot(scenes.kind, len(KINDS))])


class NodeModel:
    """The two SVMs."""

    def __init__(self, train: Labelled) -> None:
        self._svms = {
            features: LinearSVC(dual=False).fit(features(train.scenes), train.important)
            for features in (semantic_features, location_features)
        }

    def potentials(self, scenes: Scenes) -> NodePotentials:
        """The SVMs' margins."""
        return NodePotentials(
            *(svm.decision_function(features(scenes)) for features, svm in self._svms.items())
        )


def _one_hot(values: Ints, count: int) -> Floats:
    return np.equal.outer(values, np.arange(count)).astype(float)
