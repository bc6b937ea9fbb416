"""A model's predictions against the truth, overall and by domain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from vcray.captions import metrics
from vcray.captions.baseline import fit_baseline
from vcray.captions.domains import Split, TrainingRows
from vcray.captions.examples import Examples
from vcray.captions.metrics import Floats, Statistic
from vcray.captions.recipes import Task
from vcray.captions.tokens import Rows

Predictor = Callable[[str, Rows], Floats]
"""From a split's name, and rows of it, to their predictions."""


def midway_threshold(predictions: Floats, labels: Floats) -> float:
    """What makes a classifier of a regression model: halfway between the two classes' means."""
    return float(predictions[labels == 0].mean() + predictions[labels == 1].mean()) / 2


def evaluate(
    task: Task, predict: Predictor, splits: Mapping[str, Split], names: Sequence[str]
) -> tuple[list[dict[str, Any]], dict[str, Floats]]:
    """A row for each named split and each domain, and the predictions for each split's `rows`.

    A regression model's threshold always comes from val.
    """
    predictions = {name: predict(name, splits[name].rows(task)) for name in names}
    threshold = 0.5
    if task == "regression":
        val = splits["val"].rows(task if "val" in names else "classification")
        on_val = predictions["val"] if "val" in names else predict("val", val)
        threshold = midway_threshold(on_val, splits["val"].examples.labels[val])
    rows = []
    for name in names:
        usable = splits[name].rows(task)
        examples = splits[name].examples[usable]
        for domain, members in splits[name].domains.items():
            chosen = members[usable]
            row = {"split": name, "evaluated_on": domain, "captions": int(chosen.sum())}
            rows.append(row | figures(task, predictions[name][chosen], examples[chosen], threshold))
    return rows, predictions


def baseline_predictor(
    task: Task,
    splits: Mapping[str, Split],
    learn_from: TrainingRows,
    captions: Callable[[str, Rows], NDArray[np.object_]],
) -> Predictor:
    """TF-IDF, fitted to the rows that a model learnt from. `captions` gives them as masked."""
    train, val = (
        replace(splits[name].examples[rows], captions=captions(name, rows))
        for name, rows in (("train", learn_from.train), ("val", learn_from.val))
    )
    predict = fit_baseline(task, train, val, learn_from.sample_weights)
    return lambda name, rows: predict(captions(name, rows))


def figures(
    task: Task, predictions: Floats, examples: Examples, threshold: float
) -> dict[str, float | str]:
    """Each figure that these captions allow, with `_low` and `_high`, and an `error` if not all."""
    if not len(examples):
        return {"error": "no captions"}
    distinct, images = np.unique(examples.images, return_inverse=True)
    row: dict[str, float | str] = {}
    statistics = {
        "loss": metrics.mean(metrics.losses(task, predictions, examples.truth(task)), images)
    }

    is_labelled = examples.usable("classification")
    labels = examples.labels[is_labelled]
    if len(labels):
        statistics |= _of_classes(predictions[is_labelled], labels, images[is_labelled], threshold)
    if len(set(labels)) < 2:
        row["error"] = "only one class" if len(labels) else "no labelled captions"

    if task == "regression" and len(distinct) > 2:
        statistics |= _of_scores(predictions, examples.targets, images)
        if np.ptp(predictions) and np.ptp(examples.targets):
            row["p_value"] = float(stats.pearsonr(predictions, examples.targets).pvalue)
    elif task == "regression":
        row.setdefault("error", "too few images to correlate")

    for name, figure in metrics.bootstrap(statistics, len(distinct)).items():
        row |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
    return row


def _of_classes(
    predictions: Floats, labels: Floats, images: metrics.Images, threshold: float
) -> dict[str, Statistic]:
    is_right = (predictions > threshold) == labels
    statistics = {
        "accuracy": metrics.mean(is_right.astype(float), images),
        "baseline_accuracy": metrics.majority(labels, images),
    }
    if np.ptp(labels):
        statistics["average_precision"] = metrics.average_precision(predictions, labels, images)
    return statistics


def _of_scores(
    predictions: Floats, targets: Floats, images: metrics.Images
) -> dict[str, Statistic]:
    counts = np.bincount(images)
    x, y = (np.bincount(images, values - values[0]) / counts for values in (predictions, targets))
    return {
        "pearson": metrics.pearson(predictions, targets, images),
        "pearson_per_image": metrics.pearson(x, y, np.arange(len(counts))),
    }
