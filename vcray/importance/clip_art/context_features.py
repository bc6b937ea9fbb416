"""The default model's features for clip art: why an object would be mentioned."""

import numpy as np

from vcray.importance.arrays import Doubles, at
from vcray.importance.clip_art.objects import CATEGORIES, KINDS
from vcray.importance.clip_art.pieces import CANVAS, EXPRESSIONS, POSES
from vcray.importance.clip_art.scenes import ClipArt, Relations
from vcray.importance.scenes import FeatureColumns
from vcray.importance.topology import interaction

# The features whose values stand for names, not amounts.
UNORDERED = (
    *("kind", "category", "pose", "expression"),
    *("near_person_pose", "near_person_expression", "far_person_pose", "far_person_expression"),
)
_NEIGHBOURHOOD = 100  # Pixels.
_NEAREST = {
    "thing": ("sky", "large", "animal", "clothing", "food", "toy"),
    "animal": ("animal",),
    "large": ("large",),
    "small": ("food", "toy"),
}


def context_features(scenes: ClipArt, kind_means: Doubles) -> FeatureColumns:
    """One value an object under each name, or NaN. `kind_means` are the 58 mean occurrences."""
    relations, usual = Relations(scenes), kind_means[scenes.kind]
    own = _own(scenes, usual) | _involvement(scenes, relations, usual)
    return (
        own
        | _rivals(scenes, usual)
        | _people(scenes, relations, own)
        | _things(scenes, relations, usual)
        | _neighbours(scenes, relations, usual)
    )


def _own(scenes: ClipArt, usual: Doubles) -> FeatureColumns:
    """What and where the object is."""
    centres, extents = (scenes.x, scenes.y), (scenes.width, scenes.height)
    across, down = (
        np.clip(centre + extent / 2, 0, side) - np.clip(centre - extent / 2, 0, side)
        for centre, extent, side in zip(centres, extents, CANVAS, strict=True)
    )
    return {
        "kind": scenes.kind,
        "category": scenes.category,
        "usual": usual,
        "pose": scenes.pose,
        "expression": scenes.expression,
        "x": scenes.x,
        "y": scenes.y,
        "depth": scenes.depth,
        "bottom": scenes.y + scenes.height / 2,
        "off_centre": np.abs(scenes.x - CANVAS[0] / 2),
        "faces_centre": (CANVAS[0] / 2 - scenes.x) * scenes.facing,
        "visible_area": across * down,
        "visible_share": across * down / (scenes.width * scenes.height),
    }


def _involvement(scenes: ClipArt, relations: Relations, usual: Doubles) -> FeatureColumns:
    """What it holds, wears, faces, sees and is near, and who does so to it."""
    features: FeatureColumns = {}
    for name in ("holds", "wears", "faces", "sees", "is_near", "covered"):
        related = getattr(relations, name)
        features[name] = scenes.total(related)
        features[f"{name}_usual"] = scenes.total(related * usual[scenes.pairs.second])
        features[f"{name}_reverse"] = scenes.total(related[scenes.reverse])
    features["has"] = features["holds"] + features["wears"]
    return features


def _rivals(scenes: ClipArt, usual: Doubles) -> FeatureColumns:
    """What else there is to talk about."""
    first, second = scenes.pairs
    is_alike = scenes.category[first] == scenes.category[second]
    features: FeatureColumns = {
        "objects": scenes.sizes[scenes.scene],
        "others_usual": scenes.total(usual[second]),
        "things_usual": scenes.total(usual[second] * ~scenes.is_person[second]),
        "alike": scenes.total(is_alike),
        "alike_usual": scenes.total(usual[second] * is_alike),
        "outranked": scenes.total(usual[second] > usual[first]),
    }
    for name, values, choices in (
        ("category", scenes.category, CATEGORIES),
        ("kind", scenes.kind, KINDS),
        ("pose", scenes.pose, POSES),
        ("expression", scenes.expression, EXPRESSIONS),
    ):
        theirs = values[second]
        features |= {f"others_{name}_{n}": scenes.total(theirs == n) for n in range(len(choices))}
    return features


def _people(scenes: ClipArt, relations: Relations, own: FeatureColumns) -> FeatureColumns:
    """The nearest and the farthest other person: their bearing, and where the object is to them."""
    second, reverse = scenes.pairs.second, scenes.reverse
    near = scenes.least(relations.gap[reverse] + relations.distance / 10, scenes.is_person[second])
    far = scenes.least(-relations.distance, scenes.is_person[second])
    features: FeatureColumns = {"near_person_in_front": at(relations.ahead, near)}
    for name in ("ahead", "below", "gap", "distance", "from_hand", "from_foot", "from_head"):
        features[f"near_person_{name}"] = at(getattr(relations, name)[reverse], near)
    for name in (
        *("kind", "pose", "expression", "depth", "off_centre"),
        *("has", "holds", "wears", "is_near_usual", "faces_usual"),
    ):
        features[f"near_person_{name}"] = at(own[name][second], near)
    return features | {
        "far_person_ahead": at(relations.ahead[reverse], far),
        "far_person_distance": at(relations.distance, far),
        "far_person_pose": at(scenes.pose[second], far),
        "far_person_expression": at(scenes.expression[second], far),
        "people_have": scenes.total(own["has"][second]),
    }


def _things(scenes: ClipArt, relations: Relations, usual: Doubles) -> FeatureColumns:
    """The nearest thing of each sort, and how near a person's hand and foot are to a small one."""
    first, second = scenes.pairs
    features: FeatureColumns = {}
    among = {
        sort: np.isin(scenes.category, [CATEGORIES.index(name) for name in categories])[second]
        for sort, categories in _NEAREST.items()
    }
    for sort, is_among in among.items():
        nearest = scenes.least(relations.gap + relations.distance / 10, is_among)
        features |= {
            f"{sort}_kind": at(scenes.kind[second], nearest),
            f"{sort}_usual": at(usual[second], nearest),
            f"{sort}_distance": at(relations.distance, nearest),
            f"{sort}_ahead": at(relations.ahead, nearest),
            f"{sort}_below": at(relations.below, nearest),
        }
    for name, reach in (("hand", relations.from_hand), ("foot", relations.from_foot)):
        features[name] = at(reach, scenes.least(reach, scenes.is_person[first] & among["small"]))
    return features


def _neighbours(scenes: ClipArt, relations: Relations, usual: Doubles) -> FeatureColumns:
    """What its neighbours in the `interaction` topology, and in the picture, pass to it."""
    second = scenes.pairs.second
    is_linked, closeness = interaction(scenes), np.exp(-relations.distance / _NEIGHBOURHOOD)
    features: FeatureColumns = {}
    for name, values in {
        "links": scenes.total(is_linked),
        "links_usual": scenes.total(is_linked * usual[second]),
        "crowding": scenes.total(closeness),
        "crowding_usual": scenes.total(closeness * usual[second]),
    }.items():
        features[name] = values
        features[f"{name}_lead"] = values - scenes.total(scenes.is_person[second] * values[second])
    features["best_link"] = at(usual[second], scenes.least(-usual[second], is_linked))
    return features
