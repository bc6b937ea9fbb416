"""Fitting a line to ratings, and scoring each image by a line that has not seen it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV

from vcray.complexity.arrays import Bools, Counts, Doubles
from vcray.complexity.learned.head import Line

FEWEST_IMAGES, FOLDS = 20, 5

_STRENGTHS = np.logspace(-2, 2, 13)  # For each feature.
_UNPENALISED = 1e3  # A column this large needs so small a weight that ridge leaves it alone.
# Logits for a standard deviation of the ratings: near the middle, 0.2 of the scale, as in SAVOIAS.
_SLOPE = 0.8


class RatedFeatures(NamedTuple):
    """Rated images. Ratings are comparable within a category alone."""

    features: NDArray[Any]
    ratings: Doubles
    categories: Counts
    twins: Counts
    """Copies of one image share a number, and are never on both sides of a fit."""

    def where(self, chosen: Bools) -> "RatedFeatures":
        """Some of them."""
        return RatedFeatures._make(column[chosen] for column in self)


def fit_line(examples: RatedFeatures) -> Line:
    """Ridge regression, with the strength that is best when each example is left out in turn.

    Each category has an intercept of its own, which is then dropped. Without them the line would
    learn to cancel what tells the categories apart, and that is partly their complexity.
    """
    features = examples.features.astype(np.float64)
    mean, spread = features.mean(axis=0), features.std(axis=0)
    spread[spread < 1e-6] = np.inf
    members = examples.categories[:, None] == np.unique(examples.categories)
    standard = np.zeros(len(features))
    for is_member in members.T:
        ratings = examples.ratings[is_member]
        if np.ptp(ratings):
            standard[is_member] = (ratings - ratings.mean()) / ratings.std()

    features -= mean
    features /= spread
    ridge = RidgeCV(alphas=len(mean) * _STRENGTHS, fit_intercept=False)
    ridge.fit(np.hstack([features, _UNPENALISED * members]), standard)
    # The further apart the categories lie, the gentler the slope, so that none is squeezed flat.
    slope = _SLOPE / (1 + np.std(_UNPENALISED * ridge.coef_[len(mean) :]))
    weights = slope * ridge.coef_[: len(mean)] / spread
    return Line(weights, -float(weights @ mean))


def held_out(examples: RatedFeatures, parts: Counts) -> Doubles:
    """Score each part by a line fitted to the others. NaN where they are too few to learn from."""
    scores = np.full(len(parts), np.nan)
    for part in np.unique(parts):
        is_held = parts == part
        is_free = ~np.isin(examples.twins, examples.twins[is_held])
        if is_free.sum() >= FEWEST_IMAGES // 2:
            scores[is_held] = fit_line(examples.where(is_free))(examples.features[is_held])
    return scores


def deal_folds(examples: RatedFeatures) -> Counts:
    """Dealt in order of category and rating, so that each fold has its share of every kind."""
    _, firsts, group = np.unique(examples.twins, return_index=True, return_inverse=True)
    order = np.lexsort((examples.ratings[firsts], examples.categories[firsts]))
    return np.asarray(np.argsort(order) % FOLDS)[group]


def one_head(examples: RatedFeatures) -> Doubles:
    """Five-fold cross-validation of one line for all categories."""
    return held_out(examples, deal_folds(examples))


def per_category(examples: RatedFeatures) -> Doubles:
    """The same, of a line for each category that sees no other."""
    scores = np.full(len(examples.ratings), np.nan)
    for category in np.unique(examples.categories):
        if (is_member := examples.categories == category).sum() >= FEWEST_IMAGES:
            scores[is_member] = one_head(examples.where(is_member))
    return scores


def left_out(examples: RatedFeatures) -> Doubles:
    """Each category by a line fitted to the other categories."""
    return held_out(examples, examples.categories)
