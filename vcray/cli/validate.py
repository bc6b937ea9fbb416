"""`vcray validate`."""

from typing import Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.agreement import print_validation
from vcray.complexity.settings import ScoreSettings
from vcray.settings import Device


def validate(
    rated: str,
    /,
    *,
    ratings: str | None = None,
    column: str | None = None,
    json: bool = False,
    device: Device = "auto",
    workers: int | None = None,
    settings: Annotated[ScoreSettings, Parameter(name="*", group="Settings")] = ScoreSettings(),
) -> None:
    """Correlate each metric with people's ratings: all metrics, unless some are named.

    Args:
        rated: SAVOIAS, or a folder of images with a CSV or xlsx of image, rating and category.
        ratings: The table of ratings, if it is elsewhere or one of several.
        column: The table's column of ratings, if it has another name.
        json: Print the rows as JSON Lines, and nothing else.
        device: Where dinov2 runs.
        workers: Use at most this many cores. Default: all.
    """
    given = settings.model_dump(exclude_unset=True)
    result = vcray.validate(
        rated, ratings=ratings, column=column, device=device, workers=workers, **given
    )
    print_validation(result, json=json)
