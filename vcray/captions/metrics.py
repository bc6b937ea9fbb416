"""The figures of section 6.1, for many weightings of the images at once.

Weights have a row for each resample and a column for each image, so a row of ones gives the figure
itself and the other rows give its bootstrap interval.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcray.captions.recipes import Task

Floats = NDArray[np.float64]
Images = NDArray[np.intp]
"""For each caption, the column of its image."""
Statistic = Callable[[Floats], Floats]

_RESAMPLES, _RESAMPLES_AT_ONCE = 1000, 50
_LEAST_PROBABILITY = 1e-7


class Figure(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def losses(task: Task, predictions: Floats, truth: Floats) -> Floats:
    """Each caption's squared error (equation 6) or binary cross-entropy (equation 5)."""
    if task == "regression":
        return (predictions - truth) ** 2
    likelihood = np.where(truth == 1, predictions, 1 - predictions)
    return np.asarray(-np.log(np.maximum(likelihood, _LEAST_PROBABILITY)))


def mean(values: Floats, images: Images) -> Statistic:
    """The mean over captions."""
    sums, counts = np.bincount(images, values), np.bincount(images)
    return lambda weights: weights[:, : len(sums)] @ sums / (weights[:, : len(sums)] @ counts)


def majority(labels: Floats, images: Images) -> Statistic:
    """The accuracy of always answering with the larger class."""
    share = mean(labels, images)
    return lambda weights: 0.5 + np.abs(share(weights) - 0.5)


def pearson(x: Floats, y: Floats, images: Images) -> Statistic:
    """Pearson's correlation over captions. Of a constant, it is not a number."""
    x, y = x - x[0], y - y[0]
    moments = [mean(values, images) for values in (x, y, x * x, y * y, x * y)]

    def statistic(weights: Floats) -> Floats:
        mx, my, mxx, myy, mxy = (moment(weights) for moment in moments)
        return (mxy - mx * my) / np.sqrt((mxx - mx * mx) * (myy - my * my))

    return statistic


def average_precision(predictions: Floats, labels: Floats, images: Images) -> Statistic:
    """As scikit-learn defines it: precision at each distinct prediction, by the recall it adds."""
    order = np.argsort(-predictions)
    starts = np.flatnonzero(np.diff(predictions[order], prepend=np.inf))

    def statistic(weights: Floats) -> Floats:
        ranked = weights[:, images[order]]
        hits = np.add.reduceat(ranked * labels[order], starts, axis=1)
        called = np.add.reduceat(ranked, starts, axis=1).cumsum(axis=1)
        precision = hits.cumsum(axis=1) / np.maximum(called, 1)
        return np.asarray((precision * hits).sum(axis=1) / hits.sum(axis=1))

    return statistic


def bootstrap(statistics: dict[str, Statistic], images: int) -> dict[str, Figure]:
    """Resample whole images, since an image's captions share one score. Undefined is left out."""
    generator = np.random.default_rng(0)
    blocks = [np.ones((1, images))]
    values: dict[str, list[float]] = {name: [] for name in statistics}
    for start in range(0, _RESAMPLES + 1, _RESAMPLES_AT_ONCE):
        if start:
            draws = generator.integers(images, size=(_RESAMPLES_AT_ONCE, images))
            blocks = [np.bincount(draw, minlength=images).astype(float) for draw in draws]
        weights = np.vstack(blocks)
        with np.errstate(divide="ignore", invalid="ignore"):
            for name, statistic in statistics.items():
                values[name] += list(statistic(weights))
    return {
        name: Figure(float(value), *np.percentile(defined, [2.5, 97.5]).tolist())
        for name, (value, *resampled) in values.items()
        if np.isfinite(value) and (defined := [v for v in resampled if np.isfinite(v)])
    }
