"""The default model's features: why an object would be mentioned.

A saved model asks for its features by name, so a name must keep its meaning. Add new ones.
"""

import numpy as np

from vcray.importance.arrays import Bools, Floats, Ints
from vcray.importance.clip_art import CANVAS, EXPRESSIONS, POSES
from vcray.importance.objects import CATEGORIES, KINDS
from vcray.importance.relations import Relations
from vcray.importance.scenes import Scenes
from vcray.importance.topology import interaction

Features = dict[str, Floats | Ints]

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


def why_features(scenes: Scenes, kind_means: Floats) -> Features:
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


def _own(scenes: Scenes, usual: Floats) -> Features:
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


def _involvement(scenes: Scenes, relations: Relations, usual: Floats) -> Features:
    """What it holds, wears, faces, sees and is near, and who does so to it."""
    features: Features = {}
    for name in ("holds", "wears", "faces", "sees", "is_near", "covered"):
        related = getattr(relations, name)
        features[name] = scenes.total(related)
        features[f"{name}_usual"] = scenes.total(related * usual[scenes.pairs.second])
        features[f"{name}_reverse"] = scenes.total(related[scenes.reverse])
    features["has"] = features["holds"] + features["wears"]
    return features


def _rivals(scenes: Scenes, usual: Floats) -> Features:
    """What else there is to talk about."""
    first, second = scenes.pairs
    is_alike = scenes.category[first] == scenes.category[second]
    features: Features = {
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


def _people(scenes: Scenes, relations: Relations, own: Features) -> Features:
    """The nearest and the farthest other person: their bearing, and where the object is to them."""
    second, reverse = scenes.pairs.second, scenes.reverse
    near = _least(
        scenes, relations.gap[reverse] + relations.distance / 10, scenes.is_person[second]
    )
    far = _least(scenes, -relations.distance, scenes.is_person[second])
    features: Features = {"near_person_in_front": _at(relations.ahead, near)}
    for name in ("ahead", "below", "gap", "distance", "from_hand", "from_foot", "from_head"):
        features[f"near_person_{name}"] = _at(getattr(relations, name)[reverse], near)
    for name in (
        *("kind", "pose", "expression", "depth", "off_centre"),
        *("has", "holds", "wears", "is_near_usual", "faces_usual"),
    ):
        features[f"near_person_{name}"] = _at(own[name][second], near)
    return features | {
        "far_person_ahead": _at(relations.ahead[reverse], far),
        "far_person_distance": _at(relations.distance, far),
        "far_person_pose": _at(scenes.pose[second], far),
        "far_person_expression": _at(scenes.expression[second], far),
        "people_have": scenes.total(own["has"][second]),
    }


def _things(scenes: Scenes, relations: Relations, usual: Floats) -> Features:
    """The nearest thing of each sort, and how near a person's hand and foot are to a small one."""
    first, second = scenes.pairs
    features: Features = {}
    among = {
        sort: np.isin(scenes.category, [CATEGORIES.index(name) for name in categories])[second]
        for sort, categories in _NEAREST.items()
    }
    for sort, is_among in among.items():
        nearest = _least(scenes, relations.gap + relations.distance / 10, is_among)
        features |= {
            f"{sort}_kind": _at(scenes.kind[second], nearest),
            f"{sort}_usual": _at(usual[second], nearest),
            f"{sort}_distance": _at(relations.distance, nearest),
            f"{sort}_ahead": _at(relations.ahead, nearest),
            f"{sort}_below": _at(relations.below, nearest),
        }
    for name, reach in (("hand", relations.from_hand), ("foot", relations.from_foot)):
        features[name] = _at(reach, _least(scenes, reach, scenes.is_person[first] & among["small"]))
    return features


def _neighbours(scenes: Scenes, relations: Relations, usual: Floats) -> Features:
    """What its neighbours in the `interaction` topology, and in the picture, pass to it."""
    second = scenes.pairs.second
    is_linked, closeness = interaction(scenes), np.exp(-relations.distance / _NEIGHBOURHOOD)
    features: Features = {}
    for name, values in {
        "links": scenes.total(is_linked),
        "links_usual": scenes.total(is_linked * usual[second]),
        "crowding": scenes.total(closeness),
        "crowding_usual": scenes.total(closeness * usual[second]),
    }.items():
        features[name] = values
        features[f"{name}_lead"] = values - scenes.total(scenes.is_person[second] * values[second])
    features["best_link"] = _at(usual[second], _least(scenes, -usual[second], is_linked))
    return features


def _least(scenes: Scenes, key: Floats, among: Bools) -> Ints:
    """For each object, its pair with the least key among some, or -1."""
    pairs = np.flatnonzero(among)
    pairs = pairs[np.lexsort((key[pairs], scenes.pairs.first[pairs]))]
    objects, firsts = np.unique(scenes.pairs.first[pairs], return_index=True)
    least = np.full(len(scenes.piece), -1)
    least[objects] = pairs[firsts]
    return least


def _at(values: Floats | Ints, pairs: Ints) -> Floats:
    return np.append(values, np.nan)[pairs]
