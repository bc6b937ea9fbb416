"""The teacher: ridge regressions on DINOv2's features and on those of `clutter`, averaged.

Its unit is a standard deviation of the ratings within a category. An image's label is its score,
and then DINOv2's main principal components, which keep the features useful to other heads.
"""

from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from network.drawing import Drawn
from network.sources import Array
from vcray.complexity.learned.small import WIDTH

BLANK = -4.5
"""The score of an image of one colour. No other score comes within `_ABOVE_BLANK` of it."""
_COMPONENTS = WIDTH - 1
_ABOVE_BLANK = 0.6
_CLUTTER_SHARE = 0.25  # It is the better of the two on drawings, and the worse on all else.
_RIDGE = 1.2
_RATING_SHARE = 0.5


class Teacher(NamedTuple):
    """A linear map from DINOv2's features, followed by those of `clutter`, to labels."""

    means: Array
    weights: Array

    @classmethod
    def fit(cls, rated: Drawn, dinov2: Array) -> "Teacher":
        """To these images, of which `dinov2` holds the features."""
        ratings, members = _standard_ratings(rated)
        scaler = StandardScaler()
        features = scaler.fit_transform(np.hstack([dinov2, rated.clutter], dtype=np.float32))
        large, clutter = np.hsplit(features, [width := dinov2.shape[1]])
        components = PCA(_COMPONENTS, random_state=0).fit(large)

        weights = np.zeros((features.shape[1], WIDTH), np.float32)
        weights[:width, 0] = (1 - _CLUTTER_SHARE) * _ridge(large, ratings, members)
        weights[width:, 0] = _CLUTTER_SHARE * _ridge(clutter, ratings, members)
        weights[:width, 1:] = components.components_.T / np.sqrt(components.explained_variance_)
        return cls(scaler.mean_.astype("f4"), (weights / scaler.scale_[:, None]).astype("f4"))

    def label(self, drawn: Drawn, dinov2: Array) -> Array:
        """No rating teaches that much text is complex, so its amount sets a floor."""
        labels = (np.hstack([dinov2, drawn.clutter], dtype=np.float32) - self.means) @ self.weights
        floors = BLANK + np.maximum(_ABOVE_BLANK, 0.7 * drawn.characters**0.25)
        labels[:, 0] = labels[:, 0].clip(floors)
        labels[[(image == image[0, 0]).all() for image in drawn.images], 0] = BLANK
        return np.asarray(labels)

    def label_rated(self, rated: Drawn, dinov2: Array) -> Array:
        """People's own ratings, moved to where the teacher puts their group, and shared with it."""
        labels, (ratings, members) = self.label(rated, dinov2), _standard_ratings(rated)
        people = ratings + _group_means(labels[:, 0], members)
        scores = _RATING_SHARE * people + (1 - _RATING_SHARE) * labels[:, 0]
        labels[:, 0] = scores.clip(BLANK + _ABOVE_BLANK)
        return labels


def _standard_ratings(rated: Drawn) -> tuple[Array, Array]:
    """Within each group; and for each image and group, whether it is a member."""
    members = rated.groups[:, None] == np.unique(rated.groups)
    centred = rated.ratings - _group_means(rated.ratings, members)
    return centred / np.sqrt(_group_means(centred**2, members)), members


def _ridge(features: Array, ratings: Array, members: Array) -> Array:
    """Each group has a free intercept, which is then dropped, as in `vcray calibrate`."""
    width = features.shape[1]
    kernel = features @ features.T / width + 100.0 * (members @ members.T)
    dual = np.linalg.solve(kernel + _RIDGE * np.eye(len(kernel)), ratings)
    return np.asarray(dual.astype(np.float32) @ features / width)


def _group_means(values: Array, members: Array) -> Array:
    return np.asarray(members @ (values @ members / members.sum(axis=0)))
