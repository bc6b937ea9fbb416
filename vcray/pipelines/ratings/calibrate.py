"""Fitting a learned metric's head to people's ratings."""

import hashlib

import numpy as np

from vcray.complexity.learned import fitting
from vcray.complexity.learned.head import Head, Line, shipped_head
from vcray.complexity.metric import Features
from vcray.complexity.metrics import find_metric, metric_names
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.ratings.rated import RatedImages
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.ratings.measured import Measured, measure
from vcray.pipelines.ratings.result import Validation
from vcray.pipelines.score.scorers import read_head
from vcray.settings import Device
from vcray.storage.nesting import refuse_inside_run
from vcray.storage.stores import store_of


def calibrate_run(
    rated: RatedImages,
    output: str,
    metric: str,
    *,
    overwrite: bool,
    device: Device,
    workers: int | None,
) -> Validation:
    """Write the head. The rows are of its cross-validation, and then of the shipped head."""
    features = _features(metric)
    digest = _digest(rated, metric)
    _check_output(output, digest, overwrite)
    _check_enough([(image.category, image.value) for image in rated.images])
    scorer = Scorer(ScoreSettings(), {metric: find_metric(metric)})
    measured = measure(rated, scorer, device, workers, regions=False)

    examples = measured.examples(metric)
    _check_enough(list(zip(examples.categories, examples.ratings, strict=True)))
    rows = list(measured.ratings.compare(metric, "one_head", fitting.one_head(examples)))
    if not rows:
        raise VcrayError("Nearly all of these images look the same, so no head can be judged.")
    if shipped := shipped_head(metric):
        rows += measured.judge(shipped)
    head = _head(fitting.fit_line(examples), metric, features, measured, digest)
    store_of(output).write(output, head.to_bytes())
    return Validation.of(rows, measured.left_out)


def _features(metric: str) -> Features:
    learned = {name: kind for name in metric_names() if (kind := find_metric(name).features)}
    if metric not in learned:
        raise UsageError(f"--metric is {metric!r}: those with a head are {', '.join(learned)}.")
    return learned[metric]


def _digest(rated: RatedImages, metric: str) -> str:
    facts = [(im.category, im.entry.image, im.entry.size, im.value) for im in rated.images]
    return hashlib.sha256(repr((metric, facts)).encode()).hexdigest()


def _check_output(output: str, digest: str, overwrite: bool) -> None:
    refuse_inside_run(output)
    if not store_of(output).stat(output):
        return
    try:
        earlier = read_head(output)
    except VcrayError:
        raise VcrayError(
            f"{output} is there already, and is not a head of this vcray. Choose another name."
        ) from None
    if earlier.ratings_digest != digest and not overwrite:
        raise VcrayError(
            f"{output} is a head for other ratings or another metric. "
            "Choose another name, or give --overwrite."
        )


def _check_enough(ratings: list[tuple[object, float]]) -> None:
    """Each is a category and a rating."""
    if len(ratings) < fitting.FEWEST_IMAGES:
        raise VcrayError(
            f"A head needs at least {fitting.FEWEST_IMAGES} rated images, "
            f"and there are {len(ratings)}."
        )
    if len(set(ratings)) == len(dict(ratings)):
        raise VcrayError("The ratings do not differ within any category: there is nothing to fit.")


def _head(line: Line, metric: str, features: Features, measured: Measured, digest: str) -> Head:
    _, categories, names = measured.ratings
    weights = line.weights.reshape(len(features.names), features.width)
    return Head(
        metric=metric,
        features_version=features.version,
        ratings_digest=digest,
        categories=dict(zip(names, np.bincount(categories).tolist(), strict=True)),
        bias=line.bias,
        weights={
            name: [float(f"{weight:.7g}") for weight in row]
            for name, row in zip(features.names, weights, strict=True)
        },
        fingerprints=sorted(set(measured.fingerprints)),
    )
