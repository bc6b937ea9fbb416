"""`vcray calibrate`."""

import shlex
from typing import Annotated, Literal

from cyclopts import Parameter

import vcray
from vcray.cli.agreement import print_validation
from vcray.cli.printing import printable
from vcray.progress import say
from vcray.settings import Device


def calibrate(
    *rated: Annotated[str, Parameter(required=True)],
    output: Annotated[str, Parameter(alias="-o")],
    metric: str = "perceived",
    network: Literal["small", "dinov2"] | None = None,
    ratings: str | None = None,
    column: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    device: Device = "auto",
    workers: int | None = None,
) -> None:
    """Fit a learned metric to your own ratings, and print how well it predicts unseen ones.

    Args:
        rated: Images and ratings, as for validate. Of several sets, each keeps its own scale.
        output: The head: a JSON file, local or s3://.
        metric: perceived, or clutter, which has no neural network.
        network: perceived's: small, the default, or dinov2, which needs torch.
        ratings: The table of ratings, if it is elsewhere or one of several.
        column: The table's column of ratings, if it has another name.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Replace a head that was fitted to other ratings.
        device: Where dinov2 runs.
        workers: Use at most this many cores. Default: all.
    """
    result = vcray.calibrate(
        rated,
        output,
        metric=metric,
        network=network,
        ratings=ratings,
        column=column,
        overwrite=overwrite,
        device=device,
        workers=workers,
    )
    print_validation(result, json=json)
    use = f"vcray score IMAGES --head {shlex.quote(output)}"
    (say if json else print)(printable(f"To score with the new head: {use}"))
