"""The boxes of each image in order of importance, and those that a caption leaves out."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.importance.arrays import Ints, runs
from vcray.importance.model import Estimate, ImportanceModel, ranking_threads
from vcray.importance.photos.boxes import SIDES, Boxes, kinds_of
from vcray.importance.photos.objects import VOCABULARY
from vcray.importance.photos.scenes import Photos
from vcray.importance.scenes import Sentences


def rank_boxes(found: Boxes, model: ImportanceModel) -> pa.Table:
    """One row a box, image by image. The boxes of one kind share their rank, the largest first.

    A box of none of the 80 kinds has no rank. An image with no boxes has one row, with no name.
    """
    scenes, kinds = Photos.of(found), kinds_of(found.boxes)
    count = len(VOCABULARY.kinds)
    keys = found.boxes["scene"].to_numpy() * count + kinds
    objects = np.searchsorted(scenes.scene * count + scenes.kind, keys)
    estimate = model.estimate(scenes, ranking_threads())
    if "confidence" in found.boxes.column_names:  # Nobody mentions what is not really there.
        is_there = np.zeros(len(scenes.kind))
        np.maximum.at(is_there, objects[kinds >= 0], found.boxes["confidence"].filter(kinds >= 0))
        estimate = Estimate(estimate.score * is_there, estimate.probability * is_there)
    order = np.lexsort((-estimate.score, -estimate.probability, scenes.scene))
    ranks = np.argsort(order) - scenes.starts[scenes.scene] + 1
    verdicts = pa.table(
        {
            "rank": ranks,
            "probability": estimate.probability,
            "score": estimate.score,
            "important": estimate.important,
        }
    )
    boxes = _beside(found.boxes, verdicts.take(pa.array(objects, mask=kinds < 0)))

    areas = pc.multiply(*(boxes[side] for side in SIDES[2:])).to_numpy()
    boxes = boxes.take(np.lexsort((-areas, boxes["rank"].fill_null(count + 1).to_numpy())))
    images = found.images.drop_columns(["image_width", "image_height"])
    scene, places = _left_join(np.arange(len(images)), boxes["scene"].to_numpy())
    rows = _beside(images.take(scene), boxes.drop_columns("scene").take(places))
    return rows.add_column(0, "scene", [scene])


def with_captions(ranking: pa.Table, captions: Sentences) -> pa.Table:
    """Each row once for each caption of its image, with whether that caption mentions it."""
    from vcray.importance.occurrence import Mentions  # NLTK is slow to import.

    scene = ranking["scene"].to_numpy()
    rows, numbers = _left_join(scene, captions.scene)
    order = np.lexsort((numbers.fill_null(0).to_numpy(), scene[rows]))
    kinds = kinds_of(ranking)[rows[order]]
    ranking, numbers = ranking.take(rows[order]), numbers.take(order)

    is_known = (kinds >= 0) & numbers.is_valid().to_numpy(zero_copy_only=False)
    is_mentioned = np.zeros(len(ranking), bool)
    is_mentioned[is_known] = Mentions(captions.text, VOCABULARY).of(
        kinds[is_known], numbers.filter(is_known).to_numpy(), "strict"
    )
    mentioned = pa.array(is_mentioned, mask=~is_known)
    verdicts = {
        "caption": pa.array(captions.text, pa.large_string()).take(numbers),
        "mentioned": mentioned,
        "left_out": pc.and_(ranking["important"], pc.invert(mentioned)),
    }
    return _beside(ranking, pa.table(verdicts))


def _left_join(keys: Ints, others: Ints) -> tuple[Ints, pa.Array]:
    """The places of each key and of each of the others that equals it, or else a null. In order."""
    order = np.argsort(others, kind="stable")
    start, end = (np.searchsorted(others[order], keys, side) for side in ("left", "right"))
    counts = np.maximum(end - start, 1)
    places = np.append(order, 0)[runs(start, counts)]
    rows = np.repeat(np.arange(len(keys)), counts)
    return rows, pa.array(places, mask=(start == end)[rows])


def _beside(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table([*left.columns, *right.columns], [*left.column_names, *right.column_names])
