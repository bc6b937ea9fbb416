"""An importance run on COCO, joined with the scores of its images."""

import numpy as np
import pyarrow as pa

from vcray.datasets.captions.scores import read_scores
from vcray.datasets.coco_objects import annotated_keys
from vcray.datasets.keys import match
from vcray.importance.by_complexity import Trend, by_complexity
from vcray.importance.settings import ImportanceSettings


def join_scores(objects: pa.Table, run: str, scores: str, settings: ImportanceSettings) -> Trend:
    """`objects` are the run's predictions. Images that lack captions or a score are left out."""
    column = f"{settings.rule}_occurrence"
    images = (
        objects.filter(objects[column].is_valid())
        .group_by(["scene", "image", "image_id"], use_threads=False)
        .aggregate([(column, "count"), (column, "sum")])
    )
    scored, values = read_scores(scores, "distinct_regions")
    places = match(annotated_keys(images), scored, (run, scores))
    images = images.filter([bool(found) for found in places])
    regions = [min((values[n] for n in found), key=lambda s: s.away) for found in places if found]
    return by_complexity(
        np.array([score.value for score in regions]),
        images[f"{column}_count"].to_numpy().astype(float),
        images[f"{column}_sum"].to_numpy().round(9),
        settings.seed,
    )
