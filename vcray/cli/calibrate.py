"""`vcray calibrate`."""

import shlex
from typing import Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.agreement import print_validation
from vcray.cli.printing import printable
from vcray.progress import say
from vcray.settings import Device


def calibrate(
    rated: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    metric: str = "perceived",
    ratings: str | None = None,
    column: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    device: Device = "auto",
    workers: int | None = None,
) -> None:
    """Fit a learned metric to your own ratings, and print how well it predicts unseen ones.

    Args:
        rated: Images and ratings, as for validate.
        output: The head: a JSON file, local or s3://.
        metric: perceived, or clutter, which needs no neural network.
        ratings: The table of ratings, if it is elsewhere or one of several.
        column: The table's column of ratings, if it has another name.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Replace a head that was fitted to other ratings.
        device: Where perceived runs.
        workers: Use at most this many cores. Default: all.
    """
    result = vcray.calibrate(
        rated,
        output,
        metric=metric,
        ratings=ratings,
        column=column,
        overwrite=overwrite,
        device=device,
        workers=workers,
    )
    print_validation(result, json=json)
    use = f"vcray score IMAGES --head {shlex.quote(output)}"
    (say if json else print)(printable(f"To score with the new head: {use}"))
