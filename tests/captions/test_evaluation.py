"""The figures, against scikit-learn and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from vcray.captions import metrics
from vcray.captions.evaluation import figures, midway_threshold
from vcray.captions.examples import Examples


def sample(seed, images=60, captions=None):
    chance = np.random.default_rng(seed)
    owner = np.repeat(np.arange(images), captions or chance.integers(1, 6, images))
    targets = chance.permutation(np.linspace(0, 1, images))[owner]
    labels = np.select([targets < 0.3, targets > 0.8], [0.0, 1.0], np.nan)
    predictions = np.clip(targets + chance.normal(0, 0.3, images)[owner], 0.1, 0.9)
    if not captions:
        predictions = (predictions + chance.uniform(-0.04, 0.04, len(owner))).round(1)  # With ties.
    return predictions, Examples(owner.astype(object), owner * 7, targets, labels)


@given(st.integers(0, 1000))
def test_regression_figures_are_the_textbook_ones(seed):
    predictions, examples = sample(seed)
    known = ~np.isnan(examples.labels)
    labels, called = examples.labels[known], predictions[known]
    by_image = [
        (
            predictions[examples.images == image].mean(),
            examples.targets[examples.images == image][0],
        )
        for image in set(examples.images)
    ]
    correlation = stats.pearsonr(predictions, examples.targets)
    expected = {
        "loss": sk.mean_squared_error(examples.targets, predictions),
        "accuracy": sk.accuracy_score(labels, called > 0.55),
        "baseline_accuracy": max(labels.mean(), 1 - labels.mean()),
        "average_precision": sk.average_precision_score(labels, called),
        "pearson": correlation.statistic,
        "p_value": correlation.pvalue,
        "pearson_per_image": stats.pearsonr(*zip(*by_image, strict=True)).statistic,
    }
    row = figures("regression", predictions, examples, 0.55)
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_a_classifier_has_cross_entropy_and_no_correlation():
    predictions, examples = sample(0)
    known = examples.usable("classification")
    row = figures("classification", predictions[known], examples[known], 0.5)
    assert row["loss"] == pytest.approx(sk.log_loss(examples.labels[known], predictions[known]))
    assert "pearson" not in row


@given(st.integers(0, 1000))
def test_weighted_precision_is_that_of_repeated_images(seed):
    predictions, examples = sample(seed)
    images, labels = examples.images // 7, (examples.targets > 0.5).astype(float)
    weights = np.random.default_rng(seed).integers(0, 3, 60)
    repeated = (np.repeat(values, weights[images]) for values in (labels, predictions))
    ours = metrics.average_precision(predictions, labels, images)(weights[None].astype(float))
    assert ours == pytest.approx([sk.average_precision_score(*repeated)])


def test_intervals_are_over_images_so_copies_of_a_caption_do_not_narrow_them():
    once, copied = (figures("regression", *sample(0, 400, n), 0.5) for n in (1, 5))
    assert copied["loss_low"] == pytest.approx(once["loss_low"])
    predictions, examples = sample(0, 400, 1)
    normal = 2 * 1.96 * stats.sem((predictions - examples.targets) ** 2)
    assert once["loss_high"] - once["loss_low"] == pytest.approx(normal, rel=0.1)


def test_what_cannot_be_computed_is_left_out_with_the_reason():
    predictions, examples = sample(0)
    complex_only = examples.labels == 1
    row = figures("classification", predictions[complex_only], examples[complex_only], 0.5)
    assert (row["error"], "average_precision" in row) == ("only one class", False)
    assert figures("regression", predictions[:0], examples[:0], 0.5) == {"error": "no captions"}
    assert "pearson" not in figures("regression", predictions * 0 + 0.3, examples, 0.5)


def test_the_threshold_is_midway_between_class_means_whatever_their_sizes():
    labels = np.array([0, 0, 0, np.nan, 1])
    assert midway_threshold(np.array([0.1, 0.2, 0.3, 0.9, 0.6]), labels) == pytest.approx(0.4)
