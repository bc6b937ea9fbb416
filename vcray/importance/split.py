"""Train, val and test, by scene class: the scenes of a class are near twins."""

from typing import NamedTuple

import numpy as np

from vcray.errors import UnlearnableError
from vcray.importance.arrays import Ints
from vcray.importance.scenes import Scenes, Sentences
from vcray.importance.settings import ImportanceSettings

_VAL_SHARE, _TEST_SHARE = 0.1, 0.2
_FEWEST_CLASSES = 10
_UNITS = {"clip art": "classes of scenes", "photographs": "images"}
_PAPER_SIZES, _PAPER_EDGE_SCENES = (300, 100, 100), 5000


class SceneSplit(NamedTuple):
    """Scene numbers. `edges` gives the edge statistics, and is drawn from the classes of train."""

    train: Ints
    val: Ints
    test: Ints
    edges: Ints


def split_by_class(
    scenes: Scenes, sentences: Sentences, settings: ImportanceSettings
) -> SceneSplit:
    """Deal out the scenes that have both objects and sentences."""
    usable = np.intersect1d(np.flatnonzero(scenes.sizes), sentences.scene)
    random = np.random.default_rng(settings.seed)
    classes = random.permutation(np.unique(scenes.classes[usable]))
    if len(classes) < _FEWEST_CLASSES:
        raise UnlearnableError(
            f"The study needs {_FEWEST_CLASSES} {_UNITS[scenes.medium]} with objects and "
            f"sentences, to split them. There are {len(classes)}."
        )
    ends = np.cumsum([round(share * len(classes)) for share in (_TEST_SHARE, _VAL_SHARE)])
    test, val, train = (
        usable[np.isin(scenes.classes[usable], part)] for part in np.split(classes, ends)
    )
    if not settings.paper_size:
        return SceneSplit(train, val, test, edges=train)

    train, val, test = (random.permutation(part) for part in (train, val, test))
    parts = list(zip((train, val, test), _PAPER_SIZES, strict=True))
    if any(len(part) < size for part, size in parts):
        raise UnlearnableError(
            "--paper-size needs 300, 100 and 100 scenes in train, val and test. "
            f"These have {len(train)}, {len(val)} and {len(test)}."
        )
    return SceneSplit(
        *(np.sort(part[:size]) for part, size in [*parts, (train, _PAPER_EDGE_SCENES)])
    )
