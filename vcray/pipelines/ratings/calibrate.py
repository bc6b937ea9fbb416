"""Fitting a learned metric's head to people's ratings."""

import hashlib

import numpy as np

from vcray.complexity.learned import fitting
from vcray.complexity.learned.head import Head, shipped_head
from vcray.complexity.metrics import find_metric, metric_names, network_names
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.ratings.rated import RatedImages
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.placement import Placement
from vcray.pipelines.ratings.measured import measure
from vcray.pipelines.ratings.result import Validation
from vcray.pipelines.score.scorers import read_head
from vcray.storage.nesting import refuse_inside_run
from vcray.storage.stores import store_of


def calibrate_run(
    rated: RatedImages,
    output: str,
    metric: str,
    network: str | None,
    placement: Placement,
    *,
    overwrite: bool,
) -> Validation:
    """Write the head. The rows are of its cross-validation, and then of the shipped head."""
    network = _network(metric, network)
    digest = _digest(rated, metric)
    _check_output(output, digest, network, overwrite)
    _check_enough([(image.category, image.value) for image in rated.images])
    scorer = Scorer(ScoreSettings(only=(metric,)), {metric: find_metric(metric, network)})
    measured = measure(rated, scorer, placement)

    examples = measured.examples(metric)
    _check_enough(list(zip(examples.categories, examples.ratings, strict=True)))
    held_out = fitting.one_head(examples)
    if np.isnan(held_out).all():
        raise VcrayError("Nearly all of these images look the same, so no head can be judged.")
    rows = list(measured.compare(metric, "one_head", held_out))
    if shipped := shipped_head(metric, network):
        rows += measured.judge(shipped)
    counts = np.bincount(examples.categories).tolist()
    head = Head.of(
        fitting.fit_line(examples),
        metric=metric,
        network=network,
        ratings_digest=digest,
        categories=dict(zip(measured.ratings.names, counts, strict=True)),
        fingerprints=measured.fingerprints,
    )
    store_of(output).write(output, head.to_bytes())
    return Validation.of(rows, measured.left_out)


def _network(metric: str, wanted: str | None) -> str | None:
    learned = [name for name in metric_names() if find_metric(name).features]
    if metric not in learned:
        raise UsageError(f"--metric is {metric!r}: those with a head are {', '.join(learned)}.")
    choice = network_names(metric)
    if wanted and wanted not in choice:
        raise UsageError(f"--network is {wanted!r}: {metric} has {' or '.join(choice) or 'none'}.")
    return wanted or next(iter(choice), None)


def _digest(rated: RatedImages, metric: str) -> str:
    facts = [(im.category, im.entry.image, im.entry.size, im.value) for im in rated.images]
    return hashlib.sha256(repr((metric, facts)).encode()).hexdigest()


def _check_output(output: str, digest: str, network: str | None, overwrite: bool) -> None:
    refuse_inside_run(output)
    if not store_of(output).stat(output):
        return
    try:
        earlier = read_head(output)
    except VcrayError:
        raise VcrayError(
            f"{output} is there already, and is not a head of this vcray. Choose another name."
        ) from None
    if (earlier.ratings_digest, earlier.network) != (digest, network) and not overwrite:
        raise VcrayError(
            f"{output} is a head for other ratings, another metric or another network. "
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
