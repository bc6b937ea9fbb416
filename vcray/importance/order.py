"""How well a method puts the important objects first."""

import numpy as np
from sklearn.metrics import average_precision_score

from vcray.importance.arrays import Doubles
from vcray.importance.intervals import Figures
from vcray.importance.labels import Labelled


def judge_order(truth: Labelled, confidence: Doubles) -> Figures:
    """Average precision over all objects, and the share of scenes whose first one is important."""
    if not truth.important.any():
        return {}
    scenes = truth.scenes
    firsts = np.lexsort((-confidence, scenes.scene))[scenes.starts[scenes.sizes > 0]]
    return {
        "average_precision": round(average_precision_score(truth.important, confidence), 9),
        "first_important": round(truth.important[firsts].mean(), 9),
    }
