"""Fitting, cross-validation, fingerprints and correlations, on numbers whose truth is known."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats
from skimage import data as samples

from tests.support.pictures import encoded, photograph
from vcray.complexity.agreement import Ratings
from vcray.complexity.learned import fitting
from vcray.complexity.learned.fingerprints import fingerprint, is_among, twin_groups
from vcray.complexity.learned.head import Head, shipped_head
from vcray.complexity.pixels import Pixels
from vcray.datasets.images.decoding import decode
from vcray.errors import VcrayError


def examples(count, width, noise=0.1, seed=0):
    """Two categories. The second has more of the feature that counts, and a scale of its own."""
    random, categories = np.random.default_rng(seed), np.arange(count) % 2
    features = random.normal(size=(count, width))
    ratings = (features[:, 0] + noise * random.normal(size=count)) * (1 + 50 * categories)
    features[:, 0] += 3 * categories
    features[:, 1] += 9 * categories
    return fitting.RatedFeatures(features, ratings, categories, np.arange(count))


def test_a_line_learns_from_differences_within_a_category_alone():
    line = fitting.fit_line(examples(400, 5))
    assert line.weights / line.weights[0] == pytest.approx([1, 0, 0, 0, 0], abs=0.1)
    assert line.weights[0] > 0


@pytest.mark.parametrize("fit", [fitting.one_head, fitting.per_category, fitting.left_out])
def test_an_images_own_rating_has_no_part_in_its_score(fit, monkeypatch):
    rated = examples(60, 200)
    monkeypatch.setattr(fitting, "deal_folds", lambda some: some.twins // 2 % 5)
    changed = rated.ratings.copy()
    changed[7] += 500
    before, after = fit(rated), fit(rated._replace(ratings=changed))
    assert before[7] == after[7]
    assert not np.allclose(before, after)


def test_random_ratings_of_repeated_images_are_not_predicted():
    once = examples(150, 400, noise=1e3)
    twice = fitting.RatedFeatures(*(np.concatenate([column, column]) for column in once))
    assert abs(np.corrcoef(fitting.one_head(twice), twice.ratings)[0, 1]) < 0.2
    unaware = twice._replace(twins=np.arange(300))
    assert np.corrcoef(fitting.one_head(unaware), twice.ratings)[0, 1] > 0.5


@given(st.lists(st.integers(0, 30), min_size=1, max_size=80))
def test_folds_are_even_and_keep_twins_together(twins):
    folds = fitting.deal_folds(examples(len(twins), 2)._replace(twins=np.array(twins)))
    of_twin = set(zip(twins, folds, strict=True))
    assert len(of_twin) == len(set(twins))
    assert np.ptp(np.bincount([fold for _, fold in of_twin], minlength=5)) <= 1


def test_a_fingerprint_outlives_resizing_and_compression():
    original = Image.fromarray(samples.astronaut())
    copy = decode(encoded(original.resize((200, 200)), "JPEG", quality=40))
    pictures = [original, *map(photograph, range(20)), copy]
    prints = [fingerprint(Pixels(picture, 0)) for picture in pictures]
    assert is_among(prints, prints[:1]).tolist() == [True, *[False] * 20, True]
    groups = twin_groups(prints)
    assert groups[0] == groups[-1]
    assert len(set(groups)) == 21


def test_correlations_and_intervals_are_scipys():
    random = np.random.default_rng(0)
    values, categories = random.integers(101, size=80).astype(float), np.arange(80) % 2
    values[:4] = 0, 0, 100, 100
    scores = values + random.normal(0, 30, 80)
    ratings = Ratings(values * (1 + 9 * categories), categories, ["a", "b"])
    *_, b, pooled = ratings.compare("m", "none", scores)
    for row, chosen in [(b, categories == 1), (pooled, categories >= 0)]:
        pearson = stats.pearsonr(scores[chosen], values[chosen])
        assert row.pearson == pytest.approx(pearson.statistic)
        assert (row.pearson_low, row.pearson_high) == pytest.approx(pearson.confidence_interval())
        assert row.spearman == pytest.approx(stats.spearmanr(scores[chosen], values[chosen])[0])


def test_spearmans_interval_covers_the_truth_95_times_in_100():
    random, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(0.8 / 2)
    covered = 0
    for _ in range(400):
        x, y = random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 60).T
        (row,) = Ratings(y, np.zeros(60, int), ["all"]).compare("m", "none", x)
        covered += row.spearman_low < truth < row.spearman_high
    assert 0.92 < covered / 400 < 0.98


def test_a_constant_has_no_correlation():
    (row,) = Ratings(np.arange(9.0), np.zeros(9, int), ["all"]).compare("m", "none", np.ones(9))
    assert (row.images, row.pearson, row.spearman) == (9, None, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "A newer vcray"),
        ({"features_version": 0}, "fit it again"),
        ({"weights": {"edges": [1.0]}}, "fit it again"),
        ({"metric": "edge_density"}, "fit it again"),
        ({"network": "small"}, "fit it again"),
        ({"bias": float("nan")}, "is damaged"),
        ({"kind": "score"}, "is not a head"),
    ],
)
def test_a_head_that_cannot_be_trusted_is_refused(change, message):
    with pytest.raises(VcrayError, match=message):
        Head.parse(json.dumps(shipped_head("clutter").model_dump() | change).encode(), "head")


def test_a_head_that_a_json_tool_has_sorted_scores_the_same():
    head = shipped_head("clutter")
    content = json.dumps(head.model_dump(), sort_keys=True, indent=2).encode()
    assert Head.parse(content, "head").digest == head.digest
