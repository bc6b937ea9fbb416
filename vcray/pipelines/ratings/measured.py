"""Rated images with their scores and features, from one decoding each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcray.complexity.agreement import POOLED, Agreement, Ratings
from vcray.complexity.learned.fingerprints import fingerprint, is_among, twin_groups
from vcray.complexity.learned.fitting import Examples
from vcray.complexity.learned.head import Head
from vcray.complexity.metric import Features, Metric
from vcray.complexity.metrics import ALWAYS
from vcray.complexity.scorer import Scorer
from vcray.datasets.images.reading import read_images
from vcray.datasets.ratings.rated import RatedImages
from vcray.errors import VcrayError
from vcray.pipelines.score.rows import score_contents
from vcray.pipelines.score.scorers import load_networks
from vcray.progress import progress
from vcray.settings import Device
from vcray.threads import cores

# A fit takes time as the cube of the images, and there is one for each category.
_MOST_IMAGES, _MOST_CATEGORIES = 10_000, 50
_RENAMED = {"": "(none)", POOLED: f"({POOLED})"}
_FINGERPRINT = "_fingerprint"
_AS_A_METRIC = Metric(fingerprint, Features((_FINGERPRINT,)))


@dataclass(frozen=True)
class Measured:
    """The images that could be scored. A learned metric's column has a row of features for each."""

    ratings: Ratings
    columns: dict[str, NDArray[Any]]
    fingerprints: list[str]
    left_out: dict[str, int]

    def examples(self, metric: str) -> Examples:
        """To fit a head to."""
        values, categories, _ = self.ratings
        return Examples(self.columns[metric], values, categories, twin_groups(self.fingerprints))

    def judge(self, head: Head) -> Iterator[Agreement]:
        """A head as it is, on those images alone that it was not fitted to."""
        scores = head.line(self.columns[head.metric])
        scores[is_among(self.fingerprints, head.fingerprints)] = np.nan
        return self.ratings.compare(head.metric, "none", scores)


def measure(
    rated: RatedImages, scorer: Scorer, device: Device, workers: int | None, *, regions: bool
) -> Measured:
    """Score in this process. Without `regions`, the paper's scores are not computed."""
    learns = any(metric.features for metric in scorer.metrics.values())
    if learns:
        _refuse_too_many(rated)
    names = [*ALWAYS * regions, *scorer.metrics]
    metrics = {**scorer.metrics, _FINGERPRINT: _AS_A_METRIC} if learns else scorer.metrics
    scorer = load_networks(replace(scorer, metrics=metrics, heads={}), device)

    contents = read_images(image.entry for image in rated.images)
    known = repeat({} if regions else dict.fromkeys(ALWAYS))
    images, rows, left_out = [], [], Counter(rated.left_out)
    with progress(len(rated.images), "images") as advance:
        scored = score_contents(contents, scorer, workers or cores(), known)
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
    columns = {name: np.array([row[name] for row in rows]) for name in names}
    return Measured(ratings, columns, [row[_FINGERPRINT] for row in rows if learns], +left_out)


def _refuse_too_many(rated: RatedImages) -> None:
    images, categories = len(rated.images), len({image.category for image in rated.images})
    if images > _MOST_IMAGES or categories > _MOST_CATEGORIES:
        raise VcrayError(
            f"A head is fitted to at most {_MOST_IMAGES:,} images in {_MOST_CATEGORIES} categories,"
            f" and these are {images:,} in {categories:,}. Give fewer."
        )
