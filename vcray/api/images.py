"""Calls on one image."""

import os
from functools import lru_cache
from typing import Any

from vcray.api.notebooks import showing_image
from vcray.api.pictures import ImageLike, picture_of
from vcray.complexity.metrics import PAPERS
from vcray.complexity.regions import segment_picture
from vcray.complexity.scores import Scores, ScoresWithMetrics
from vcray.complexity.segmentation import Segmentation
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.reading import read_image
from vcray.pipelines.placement import check_device
from vcray.pipelines.score.scorers import load_networks, make_scorer
from vcray.settings import Device
from vcray.storage.stores import locate

_shipped_scorer = lru_cache(make_scorer)  # Only a user's own head can change between calls.


def score_image(image: ImageLike, *, device: Device = "auto", **settings: Any) -> Scores:
    """Score a path, a file's bytes, a PIL image, an array, a tensor or Hugging Face's dict.

    Keywords are the fields of `ScoreSettings`. An image that cannot be scored raises `ImageError`.
    """
    check_device(device)
    chosen = ScoreSettings.of(**settings)
    scorer = load_networks(make_scorer(chosen) if chosen.head else _shipped_scorer(chosen), device)
    if isinstance(image, str | os.PathLike):
        image = locate(image)
    content = read_image(image) if isinstance(image, str) else image
    values, maps = scorer.score(picture_of(content, chosen.profiles))
    metrics = {name: values[name] for name in scorer.metrics}
    fields = {name: value for name, value in values.items() if name in Scores.__annotations__}
    has_further = set(chosen.metric) - {PAPERS} or chosen.head or values.keys() - fields.keys()
    scores = ScoresWithMetrics(**fields, metrics=metrics) if has_further else Scores(**fields)
    reference = scorer.reference
    busier_than = float(reference.percent_below(values["perceived"])) if reference else None
    return showing_image(scores.explained_by(maps, busier_than), image, values, scorer)


def segment(image: ImageLike, *, max_side: int = 0, **settings: Any) -> Segmentation:
    """Segment what `score_image` takes. The labels have the image's own size, unless `max_side`."""
    chosen = ScoreSettings.of(max_side=max_side, **settings)
    return segment_picture(picture_of(image, chosen.profiles), chosen)
