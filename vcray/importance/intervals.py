"""A method's figures, each with a 95% bootstrap interval over scene classes."""

import numpy as np

from vcray.importance.arrays import Bools, Doubles, Ints
from vcray.importance.labels import Labelled, Prediction
from vcray.importance.tables import interval_columns

RESAMPLES = 2000
_MOST_UNITS = 2000  # More classes are dealt into so many groups, which vary just as they do.

Figures = dict[str, float | None]


class Bootstrap:
    """One set of resamples of the classes. Methods share it, so their differences are paired."""

    def __init__(self, classes: Ints, seed: int) -> None:
        names, places = np.unique(classes, return_inverse=True)
        count = min(len(names), _MOST_UNITS)
        self._class = places % count
        draws = np.random.default_rng(seed).multinomial(count, [1 / count] * count, RESAMPLES)
        self._weights = np.vstack([np.ones(count), draws])

    def mean(self, values: Doubles | Bools, among: Bools | None = None) -> Doubles:
        """The mean over the objects: first as they are, then in each resample. NaN if of none."""
        among = np.ones(len(values), bool) if among is None else among
        total, count = (
            self._weights @ np.bincount(self._class, v) for v in (values * among, among)
        )
        return np.asarray(total / np.where(count, count, np.nan))


def with_interval(name: str, value: float, samples: Doubles) -> Figures:
    """A figure, and the middle 95% of its samples."""
    names, samples = interval_columns(name), samples[np.isfinite(samples)]
    if not np.isfinite(value) or not len(samples):
        return dict.fromkeys(names)
    figures = np.round([value, *np.percentile(samples, (2.5, 97.5))], 9)
    return dict(zip(names, figures.tolist(), strict=True))


def class_normalised(on_important: Doubles | float, on_others: Doubles | float) -> Doubles:
    """The mean of the two classes' accuracies, or that of the one class which occurs."""
    return np.asarray(np.nanmean(np.array([on_important, on_others]), axis=0))


def judge(truth: Labelled, method: Prediction, instance: Prediction, draws: Bootstrap) -> Figures:
    """How good a method is, and how much better than the instance baseline."""
    is_right = method.important == truth.important
    accuracy = draws.mean(is_right)
    figures = {
        "accuracy": accuracy,
        "balanced_accuracy": class_normalised(
            draws.mean(is_right, truth.important), draws.mean(is_right, ~truth.important)
        ),
        "accuracy_gain": accuracy - draws.mean(instance.important == truth.important),
    }

    def squared_error(score: Doubles | None) -> Doubles:
        return draws.mean(((np.nan if score is None else score) - truth.occurrence) ** 2)

    mse, to_beat = squared_error(method.score), squared_error(instance.score)
    figures |= {"mse": mse, "mse_cut": 1 - mse / np.where(to_beat, to_beat, np.nan)}
    row: Figures = {}
    for name, values in figures.items():
        row |= with_interval(name, values[0], values[1:])
    return row
