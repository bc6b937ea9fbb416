"""How well two halves of a scene's sentences agree on what is important (Figures 2 and 3)."""

from collections.abc import Iterator
from statistics import median_low

import numpy as np

from vcray.importance.arrays import Bools, Doubles
from vcray.importance.intervals import class_normalised, with_interval
from vcray.importance.occurrence import Mentions, mean_of
from vcray.importance.scenes import DescribedScene
from vcray.importance.settings import RULES, ImportanceSettings
from vcray.importance.tables import Row
from vcray.importance.vocabulary import Vocabulary

SPLITS = 100
THRESHOLDS = [step / 20 for step in range(1, 20)]


def agreement(
    described: list[DescribedScene], vocabulary: Vocabulary, settings: ImportanceSettings
) -> Iterator[Row]:
    """Both curves under both rules. The intervals are over splits.

    Scenes are cut to the median number of sentences, and those with fewer are left out.
    """
    count = median_low(len(scene.sentences) for scene in described) if described else 0
    described = [scene for scene in described if len(scene.sentences) >= count]
    objects = [(n, kind) for n, scene in enumerate(described) for kind in scene.kinds]
    if count < 2 or not objects:
        return
    scene, kind = np.array(objects).T
    half = count // 2
    points = [("threshold", half, threshold) for threshold in THRESHOLDS]
    points += [("sentences", size, settings.threshold) for size in range(1, half + 1)]
    mentions = Mentions((text for one in described for text in one.sentences[:count]), vocabulary)
    sentences = np.add.outer(scene * count, np.arange(count)).ravel()

    for rule in RULES:
        table = mentions.of(np.repeat(kind, count), sentences, rule).reshape(-1, count)
        random, samples = np.random.default_rng(settings.seed), []
        for _ in range(SPLITS):
            order = random.permuted(np.tile(np.arange(count), (len(described), 1)), axis=1)
            shuffled = np.take_along_axis(table, order[scene], axis=1).T
            sums = shuffled[: 2 * half].reshape(2, half, -1).cumsum(axis=1)
            samples.append(
                [_agree(*(mean_of(sums[:, size - 1], size) >= cut)) for _, size, cut in points]
            )
        for (curve, size, threshold), values in zip(points, np.array(samples).T, strict=True):
            row = {"rule": rule, "curve": curve, "sentences": size, "threshold": threshold}
            yield row | with_interval("agreement", values.mean(), values)


def _agree(truth: Bools, prediction: Bools) -> Doubles:
    is_right = truth == prediction
    return class_normalised(
        *(is_right[among].mean() if among.any() else np.nan for among in (truth, ~truth))
    )
