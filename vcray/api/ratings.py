"""The calls behind `vcray validate` and `vcray calibrate`."""

import os
from collections.abc import Iterable
from typing import Any

from vcray.complexity.settings import ScoreSettings
from vcray.datasets.ratings.rated import RatedImages, side_by_side
from vcray.datasets.ratings.reading import read_rated
from vcray.pipelines.placement import Placement
from vcray.pipelines.ratings.calibrate import calibrate_run
from vcray.pipelines.ratings.result import Validation
from vcray.pipelines.ratings.validate import validate_run
from vcray.settings import Device
from vcray.storage.stores import PathLike, locate


def validate(
    rated: PathLike,
    *,
    ratings: PathLike | None = None,
    column: str | None = None,
    device: Device = "auto",
    workers: int | None = None,
    **settings: Any,
) -> Validation:
    """Correlate the metrics with the ratings of SAVOIAS, or of a folder with a CSV or xlsx.

    `ratings` names the table and `column` its ratings. Further keywords are the fields of
    `ScoreSettings`; without `metric`, `only` and `head`, every metric is judged.
    """
    chosen = ScoreSettings.of(**settings)
    placement = Placement.of(device=device, workers=workers)
    return validate_run(_read(rated, ratings, column), chosen, placement)


def calibrate(
    rated: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    metric: str = "perceived",
    network: str | None = None,
    ratings: PathLike | None = None,
    column: str | None = None,
    overwrite: bool = False,
    device: Device = "auto",
    workers: int | None = None,
) -> Validation:
    """Fit a head to what `validate` takes, and write it to the file `output` for `head=`.

    Of several rated sets, each keeps its own scale. perceived's `network` is `small` or `dinov2`.
    """
    placement = Placement.of(device=device, workers=workers)
    places = map(locate, [rated] if isinstance(rated, str | os.PathLike) else rated)
    images = side_by_side({place: _read(place, ratings, column) for place in places})
    return calibrate_run(images, locate(output), metric, network, placement, overwrite=overwrite)


def _read(rated: PathLike, ratings: PathLike | None, column: str | None) -> RatedImages:
    return read_rated(locate(rated), locate(ratings) if ratings else None, column)
