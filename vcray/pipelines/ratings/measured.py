"""Rated images with their scores and features, from one decoding each."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vcray.complexity.agreement import POOLED, Agreement, Fit, Ratings
from vcray.complexity.arrays import Bools
from vcray.complexity.learned.fingerprints import fingerprint, is_among, twin_groups
from vcray.complexity.learned.fitting import RatedFeatures
from vcray.complexity.learned.head import Head, shipped_head
from vcray.complexity.metrics import find_metric
from vcray.complexity.pixels import Picture, Pixels
from vcray.complexity.scorer import Scorer, Values
from vcray.datasets.images.reading import read_images
from vcray.datasets.ratings.rated import RatedImages
from vcray.errors import VcrayError
from vcray.pipelines.placement import Placement
from vcray.pipelines.score.rows import score_contents
from vcray.pipelines.score.scorers import load_networks
from vcray.progress import progress
from vcray.system.threads import cores

# A fit takes time as the cube of the images, and there is one for each category.
_MOST_IMAGES, _MOST_CATEGORIES = 10_000, 50
_RENAMED = {"": "(none)", POOLED: f"({POOLED})"}


@dataclass(frozen=True)
class Measured:
    """The images that could be scored. A learned metric's column has their pieces' features."""

    ratings: Ratings
    columns: dict[str, list[Any]]
    fingerprints: list[str]
    left_out: dict[str, int]
    learnt: dict[str, Bools]
    """For each metric of the small network, the images that the network itself learnt from."""

    def examples(self, metric: str) -> RatedFeatures:
        """To fit a head to."""
        values, categories, _ = self.ratings
        features = np.array([pieces.mean(axis=0) for pieces in self.columns[metric]])
        return RatedFeatures(features, values, categories, twin_groups(self.fingerprints))

    def compare(self, metric: str, fit: Fit, scores: ArrayLike) -> Iterator[Agreement]:
        """A network knows its own training images, however its head is cross-validated."""
        unseen = np.where(self.learnt.get(metric, False), np.nan, scores)
        return self.ratings.compare(metric, fit, unseen)

    def judge(self, head: Head) -> Iterator[Agreement]:
        """A head as it is, on those images alone that it was not fitted to."""
        scores = np.array([head.line.score(pieces) for pieces in self.columns[head.metric]])
        scores[is_among(self.fingerprints, head.fingerprints)] = np.nan
        return self.compare(head.metric, "none", scores)


class _Fingerprinting(Scorer):
    def measure(self, picture: Picture, known: Collection[str] = ()) -> Values:
        return super().measure(picture, known) | {"fingerprint": fingerprint(Pixels(picture, 0))}


def measure(rated: RatedImages, scorer: Scorer, placement: Placement) -> Measured:
    """Score in this process, but leave the heads out."""
    learns = any(metric.features for metric in scorer.metrics.values())
    if learns:
        _refuse_too_many(rated)
        scorer = _Fingerprinting(scorer.settings, scorer.metrics)
    scorer = load_networks(scorer, placement.device)

    contents = read_images(image.entry for image in rated.images)
    images, rows, left_out = [], [], Counter(rated.left_out)
    with progress(len(rated.images), "images") as advance:
        scored = score_contents(contents, scorer, placement.workers or cores())
        for image, row in zip(rated.images, scored, strict=True):
            if row["error"]:
                left_out[f"images that failed ({row['error'].partition(':')[0]})"] += 1
            else:
                images.append(image)
                rows.append(row)
            advance(1)
    if not rows:
        raise VcrayError(f"No image could be scored, such as {row['image']}: {row['error']}.")

    categories = list(dict.fromkeys(image.category for image in images))
    ratings = Ratings(
        np.array([image.value for image in images]),
        np.array([categories.index(image.category) for image in images]),
        [POOLED] if categories == [""] else [_RENAMED.get(name, name) for name in categories],
    )
    columns = {name: [row[name] for row in rows] for name in scorer.columns}
    fingerprints = [row["fingerprint"] for row in rows if learns]
    learnt = _learnt_by_small_network(scorer, fingerprints)
    for name, is_learnt in learnt.items():
        left_out[f"for {name} alone, images that its network learnt from"] = int(is_learnt.sum())
    return Measured(ratings, columns, fingerprints, +left_out, learnt)


def _learnt_by_small_network(scorer: Scorer, fingerprints: list[str]) -> dict[str, Bools]:
    """The head that was trained with it lists them."""
    if scorer.metrics.get("perceived") != find_metric("perceived", "small"):
        return {}
    head = shipped_head("perceived", "small")
    return {"perceived": is_among(fingerprints, head.fingerprints if head else [])}


def _refuse_too_many(rated: RatedImages) -> None:
    images, categories = len(rated.images), len({image.category for image in rated.images})
    if images > _MOST_IMAGES or categories > _MOST_CATEGORIES:
        raise VcrayError(
            f"A head is fitted to at most {_MOST_IMAGES:,} images in {_MOST_CATEGORIES} categories,"
            f" and these are {images:,} in {categories:,}. Give fewer."
        )
