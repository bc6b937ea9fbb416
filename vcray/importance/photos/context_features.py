"""The default model's features for photographs: why a kind of object would be mentioned.

None of them tells left from right, or depends on the image's size in pixels.
"""

import numpy as np

from vcray.importance.arrays import Doubles, at
from vcray.importance.photos.scenes import Photos
from vcray.importance.scenes import FeatureColumns

# The features whose values stand for names, not amounts.
UNORDERED = ("kind", "category")
_TINY = 1e-6  # Of an image's area: less than a pixel. Boxes may be empty.
_MIDDLE = 0.3  # Of an image's side: how far from the centre attention has faded by a third.


def context_features(scenes: Photos, kind_means: Doubles) -> FeatureColumns:
    """One value an object under each name, or NaN. `kind_means` are the 80 mean occurrences."""
    own = _own(scenes, kind_means[scenes.kind])
    return own | _rivals(scenes, own) | _company(scenes, own) | _nearest(scenes, own)


def _own(scenes: Photos, usual: Doubles) -> FeatureColumns:
    """What the object is, where its largest box lies, and what all its boxes add up to."""
    largest, areas = scenes.largest, scenes.areas + _TINY
    left, top, right, bottom = scenes.boxes[largest].T
    off_centre = np.hypot(*(scenes.centres - 0.5).T)
    spans = np.maximum.reduceat(scenes.boxes[:, 2:], largest) - np.minimum.reduceat(
        scenes.boxes[:, :2], largest
    )
    presence = np.add.reduceat(areas * np.exp(-((off_centre / _MIDDLE) ** 2) / 2), largest)
    return {
        "kind": scenes.kind,
        "category": scenes.category,
        "usual": usual,
        "boxes": scenes.counts,
        "area": np.log(areas[largest]),
        "total_area": np.log(np.add.reduceat(areas, largest)),
        "presence": np.log(presence),
        "claim": np.log(presence) / 2 + 5 * usual,
        "width": right - left,
        "height": bottom - top,
        "shape": np.log((right - left + _TINY) / (bottom - top + _TINY)),
        "top": top,
        "bottom": bottom,
        "y": (top + bottom) / 2,
        "aside": np.abs((left + right) / 2 - 0.5),
        "off_centre": off_centre[largest],
        "least_off_centre": np.minimum.reduceat(off_centre, largest),
        "side_margin": np.minimum(left, 1 - right),
        "margin": np.min([left, top, 1 - right, 1 - bottom], axis=0),
        "edges_touched": np.sum(np.array([left, top, 1 - right, 1 - bottom]) < 0.01, axis=0),
        "span_across": spans[:, 0],
        "span_down": spans[:, 1],
    }


def _rivals(scenes: Photos, own: FeatureColumns) -> FeatureColumns:
    """How it compares with what else there is to talk about."""
    first, second = scenes.pairs
    is_alike = scenes.category[first] == scenes.category[second]
    features: FeatureColumns = {
        "objects": scenes.sizes[scenes.scene],
        "others_boxes": scenes.total(scenes.counts[second]),
        "others_usual": scenes.total(own["usual"][second]),
        "alike": scenes.total(is_alike),
    }
    for name in ("usual", "area", "presence", "claim"):
        values = own[name].astype(float)
        features[f"{name}_outranked"] = scenes.total(values[second] > values[first])
        for among, is_among in {
            "others": np.ones(len(first), bool),
            "things": ~scenes.is_person[second],
            "alike": is_alike,
        }.items():
            best = at(values[second], scenes.least(-values[second], is_among))
            features[f"{name}_lead_{among}"] = values - best
        weights = np.exp(values)
        features[f"{name}_share"] = weights / (weights + scenes.total(weights[second]))
    return features


def _company(scenes: Photos, own: FeatureColumns) -> FeatureColumns:
    """How much of the picture the other objects take, by category and by kind."""
    second = scenes.pairs.second
    size = np.exp(own["presence"] / 4)[second]
    features: FeatureColumns = {}
    for name, values, choices in (
        ("category", scenes.category, scenes.vocabulary.categories),
        ("kind", scenes.kind, scenes.vocabulary.kinds),
    ):
        theirs = values[second]
        for n in range(len(choices)):
            features[f"others_{name}_{n}"] = scenes.total(size * (theirs == n))
    return features


def _nearest(scenes: Photos, own: FeatureColumns) -> FeatureColumns:
    """How it lies to the people, to its strongest rival, and to whatever covers most of it."""
    first, second = scenes.pairs
    centres = scenes.centres[scenes.largest]
    across, down = (centres[first] - centres[second]).T
    every, covered = np.ones(len(first), bool), scenes.covered
    features: FeatureColumns = {}
    for other, pair in {
        "person": scenes.least(np.zeros(len(first)), scenes.is_person[second]),
        "rival": scenes.least(-own["claim"][second].astype(float), every),
        "holder": scenes.least(-covered, covered > 0),
    }.items():
        for name in ("usual", "boxes", "area", "off_centre"):
            features[f"{other}_{name}"] = at(own[name][second], pair)
        features |= {
            f"{other}_area_lead": own["area"] - at(own["area"][second], pair),
            f"{other}_distance": at(np.hypot(across, down), pair),
            f"{other}_down": at(down, pair),
            f"{other}_covers": at(covered, pair),
            f"{other}_covered": at(covered[scenes.reverse], pair),
        }
    return features
