"""`vcray score`."""

import sys
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

import vcray
from vcray.cli.printing import print_json, print_table, printable, printable_lines
from vcray.cli.score_rows import ScoreRows
from vcray.complexity.settings import ScoreSettings
from vcray.errors import UsageError, VcrayError
from vcray.progress import progress, say
from vcray.settings import Device

if TYPE_CHECKING:
    from vcray.pipelines.score.summary import Summary


def score(
    *images: Annotated[str, Parameter(required=True)],
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    show: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    prune: bool = False,
    moved_from: Annotated[tuple[str, ...], Parameter(negative="")] = (),
    address: str | None = None,
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    device: Device = "auto",
    settings: Annotated[ScoreSettings, Parameter(name="*", group="Settings")] = ScoreSettings(),
) -> None:
    """Score images: on Ray Data into a Parquet table with -o, or else here and now.

    Args:
        images: Files, folders, globs, zip and tar archives, Parquet tables and lists of paths:
            local, or at s3://, gs://, az://, hf:// or https://.
        output: The run's folder, local or s3://. The same command again does only what is missing.
        show: Draw each image, its map and its regions into this .png or .jpg file.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Start the run afresh. This removes only what vcray wrote.
        prune: Drop the rows of images that are not there any more. Without it they stay, as away.
        moved_from: Where the images were before they were moved or copied. Their rows follow them.
        address: HOST:PORT of a Ray cluster's head, or auto. Default: RAY_ADDRESS, or a private Ray.
        workers: Use at most this many cores. Default: all.
        device: Where perceived runs. auto takes this machine's GPU, but never a cluster's.
    """
    if show is not None:
        if output is not None:
            raise UsageError("--show draws a few images, without -o. For a run: vcray report RUN")
        vcray.show(images, show, device=device, **dict(settings))
    if output is not None:
        from vcray.pipelines.placement import Placement
        from vcray.pipelines.score.run import score_run

        placement = Placement.of(address=address, workers=workers, device=device)
        result = score_run(
            images,
            output,
            settings,
            placement,
            overwrite=overwrite,
            prune=prune,
            moved_from=moved_from,
        )
        summary = result.summary
        for rows in result.batches() if json else ():
            print_table(rows, json=True)
        parts = [str(summary), *_first_failures(summary), f"The table is in {output}"]
        (say if json else print)(printable_lines("\n\n".join(parts)))
    elif address or overwrite or prune or moved_from:
        raise UsageError(
            "--address, --overwrite, --prune and --moved-from go with an output folder: add -o RUN."
        )
    else:
        summary = _score_here(images, show, settings, workers, device, json)
        if summary.counts["images"] > 1 or summary.passed_over:
            say(printable_lines(f"\n{summary}"))
        elif summary.grey_note:
            say(summary.grey_note)
    if show is not None:
        say(printable_lines(f"The figure is in {show}"))
    if not summary.scored:
        raise VcrayError("No image could be scored.")


def _first_failures(summary: "Summary") -> list[str]:
    """A paragraph, or none."""
    lines = list(map(printable, summary.first_failures))
    lines += ["The column `error` has the other failures."] * (
        summary.counts["failed"] > len(lines)
    )
    return ["\n".join(lines)] if lines else []


def _score_here(
    images: tuple[str, ...],
    show: str | None,
    settings: ScoreSettings,
    workers: int | None,
    device: Device,
    json: bool,
) -> "Summary":
    """Print each row as it comes."""
    from vcray.pipelines.score.here import ScoringHere
    from vcray.storage.stores import locate

    rows = ScoringHere(images, settings, device, workers, leave_out=show and locate(show))
    printed = ScoreRows(rows.scorer.columns, rows.scorer.reference)
    with progress(len(rows.entries), "images") as advance:
        for row in rows:
            if json:
                print_json([row])
            else:
                printed.print_row(row)
            advance(1)
    sys.stdout.flush()
    return rows.summary
