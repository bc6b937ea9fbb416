"""Calls on one image."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from vcray.api.notebooks import showing_image
from vcray.complexity.arrays import Uint8s
from vcray.complexity.pixels import Picture
from vcray.complexity.scores import Scores, segment_picture
from vcray.complexity.segmentation import Segmentation
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.decoding import as_shown, decode
from vcray.datasets.images.reading import read_image
from vcray.errors import UsageError
from vcray.pipelines.placement import Placement
from vcray.pipelines.score.scorers import load_networks, make_scorer
from vcray.settings import Device
from vcray.storage.stores import PathLike, locate

ImageLike = PathLike | bytes | Image.Image | Uint8s


@dataclass(frozen=True)
class ScoresWithMetrics(Scores):
    """The paper's scores, and each further metric that was asked for, also as an attribute."""

    metrics: dict[str, float] = field(default_factory=dict, hash=False)

    def __getattr__(self, name: str) -> float:
        if name not in vars(self).get("metrics", ()):
            raise AttributeError(f"These scores have no {name!r}.")
        return self.metrics[name]


def score_image(image: ImageLike, *, device: Device = "auto", **settings: Any) -> Scores:
    """Score a path, a file's bytes, a PIL image or an RGB uint8 array.

    Keywords are the fields of `ScoreSettings`. An image that cannot be scored raises `ImageError`.
    """
    Placement.of(device=device)
    scorer = load_networks(make_scorer(ScoreSettings.of(**settings)), device)
    values = scorer.measure(picture_of(image))
    scorer.finish([values])
    metrics = {name: values.pop(name) for name in scorer.metrics}
    scores = ScoresWithMetrics(**values, metrics=metrics) if metrics else Scores(**values)
    return showing_image(scores, image, scorer.settings)


def segment(image: ImageLike, *, max_side: int = 0, **settings: Any) -> Segmentation:
    """Segment what `score_image` takes. The labels have the image's own size, unless `max_side`."""
    chosen = ScoreSettings.of(max_side=max_side, **settings)
    return segment_picture(picture_of(image), chosen)


def picture_of(image: ImageLike) -> Picture:
    """Any form of an image, as a viewer shows it."""
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in {(), (3,), (4,)}:
            raise UsageError(
                "An image array is uint8, of height by width by 3 (or grey, or RGBA); "
                f"this is {image.dtype} of shape {image.shape}."
            )
        if image.size and image.shape[2:] == (3,):
            return image
        image = Image.fromarray(image)
    if isinstance(image, Image.Image):
        return as_shown(image)
    return decode(image if isinstance(image, bytes) else read_image(locate(image)))
