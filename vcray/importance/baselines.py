"""The paper's four baselines (section 3)."""

import numpy as np

from vcray.importance.arrays import Bools, Doubles, Ints
from vcray.importance.labels import Labelled, Prediction
from vcray.importance.scenes import Scenes


def baselines(train: Labelled, scenes: Scenes) -> dict[str, Prediction]:
    """What each baseline, fitted on train, says of the scenes."""
    categories = len(scenes.vocabulary.categories)
    by_category = _means(train.scenes.category, train.occurrence, categories)[scenes.category]
    how_often = kind_means(train.scenes, train.important)[scenes.kind]
    by_kind = kind_means(train.scenes, train.occurrence)[scenes.kind]
    return {
        "never": Prediction(np.zeros(len(scenes.kind), bool)),
        "people": Prediction(scenes.is_person),
        "category": Prediction(by_category >= train.threshold, by_category, by_category),
        "instance": Prediction(how_often > 0.5, by_kind, how_often),
    }


def kind_means(scenes: Scenes, values: Doubles | Bools) -> Doubles:
    """The mean for each kind of object. One that never occurs gets the mean of all."""
    return _means(scenes.kind, values, len(scenes.vocabulary.kinds))


def _means(groups: Ints, values: Doubles | Bools, count: int) -> Doubles:
    sizes = np.bincount(groups, minlength=count)
    means = np.bincount(groups, values, count) / np.maximum(sizes, 1)
    return np.where(sizes, means, values.mean())
