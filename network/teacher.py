"""The teacher: ridge regressions on DINOv2's features and on those of `clutter`, averaged.

Its unit is a standard deviation of the ratings within a category.
"""

from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from network.measuring import Measured
from network.sources import Array

BLANK = -4.5
"""The label of an image of one colour. No other label comes within `_ABOVE_BLANK` of it."""
COMPONENTS = 48
_ABOVE_BLANK = 0.6
_CLUTTER_SHARE = 0.25  # It is the better of the two on drawings, and the worse on all else.
_RIDGE = 1.2
_RATING_SHARE = 0.5


class Labelled(NamedTuple):
    """Images, and what the network should say of each."""

    images: Array
    scores: Array
    components: Array
    """DINOv2's main principal components, which keep the features useful to other heads."""


class Teacher:
    """Fitted to rated images, it labels any others."""

    def __init__(self, rated: Measured) -> None:
        members = rated.groups[:, None] == np.unique(rated.groups)
        centred = rated.ratings - _group_means(rated.ratings, members)
        ratings = centred / np.sqrt(_group_means(centred**2, members))
        self._scales = [StandardScaler().fit(features) for features in _features(rated)]
        dinov2, clutter = self._standard(rated)
        self._on_dinov2, self._on_clutter = (_ridge(f, ratings, members) for f in (dinov2, clutter))
        self._components = PCA(COMPONENTS, whiten=True, random_state=0).fit(dinov2)

        # People's own ratings, moved to where the teacher puts their group, and shared with it.
        own = self.label(rated)
        people = ratings + _group_means(own.scores, members)
        scores = _RATING_SHARE * people + (1 - _RATING_SHARE) * own.scores
        self.rated = own._replace(scores=scores.clip(BLANK + _ABOVE_BLANK).astype(np.float32))

    def label(self, pool: Measured) -> Labelled:
        """No rating teaches that much text is complex, so its amount sets a floor."""
        dinov2, clutter = self._standard(pool)
        scores = (1 - _CLUTTER_SHARE) * (dinov2 @ self._on_dinov2)
        scores += _CLUTTER_SHARE * (clutter @ self._on_clutter)
        scores = scores.clip(BLANK + np.maximum(_ABOVE_BLANK, 0.7 * pool.characters**0.25))
        scores[[(image == image[0, 0]).all() for image in pool.images]] = BLANK
        return Labelled(pool.images, scores.astype(np.float32), self._components.transform(dinov2))

    def _standard(self, pool: Measured) -> list[Array]:
        pairs = zip(self._scales, _features(pool), strict=True)
        return [scale.transform(features, copy=False) for scale, features in pairs]


def _features(pool: Measured) -> list[Array]:
    return [pool.dinov2.astype(np.float32), pool.clutter.astype(np.float32)]


def _ridge(features: Array, ratings: Array, members: Array) -> Array:
    """Each group has a free intercept, which is then dropped, as in `vcray calibrate`."""
    width = features.shape[1]
    kernel = features @ features.T / width + 100.0 * (members @ members.T)
    dual = np.linalg.solve(kernel + _RIDGE * np.eye(len(kernel)), ratings)
    return np.asarray(dual.astype(np.float32) @ features / width)


def _group_means(values: Array, members: Array) -> Array:
    return np.asarray(members @ (values @ members / members.sum(axis=0)))
