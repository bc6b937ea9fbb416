"""The node potentials: linear SVMs on semantic and on location features (section 2.3)."""

from typing import NamedTuple

import numpy as np
from sklearn.svm import LinearSVC

from vcray.importance.arrays import Doubles, one_hot
from vcray.importance.labels import Labelled
from vcray.importance.scenes import Scenes


class NodePotentials(NamedTuple):
    """Each SVM's confidence that each object is important: psi and phi of equation 1."""

    semantic: Doubles
    location: Doubles


def semantic_features(scenes: Scenes) -> Doubles:
    """What goes on in the scene, and the object's category."""
    category = one_hot(scenes.category, len(scenes.vocabulary.categories))
    return np.column_stack([scenes.semantics(), category])


def location_features(scenes: Scenes) -> Doubles:
    """Position in x, y and depth, and the object's kind."""
    return np.column_stack([scenes.position(), one_hot(scenes.kind, len(scenes.vocabulary.kinds))])


class NodeModel:
    """The two SVMs."""

    def __init__(self, train: Labelled) -> None:
        self._usual, self._svms = 1.0 if train.important.any() else -1.0, {}
        if len(np.unique(train.important)) > 1:
            self._svms = {
                features: LinearSVC(dual=False).fit(features(train.scenes), train.important)
                for features in (semantic_features, location_features)
            }

    def potentials(self, scenes: Scenes) -> NodePotentials:
        """The SVMs' margins. If all of train had one label, then so has every object."""
        margins = [svm.decision_function(features(scenes)) for features, svm in self._svms.items()]
        return NodePotentials(*margins or np.full((2, len(scenes.kind)), self._usual))
