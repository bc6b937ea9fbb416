"""`vcray score`."""

import sys
import time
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
    import pyarrow as pa

    from vcray.pipelines.score.summary import Summary

_MOST_FAILURES = 3


def score(
    *images: Annotated[str, Parameter(required=True)],
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    show: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    prune: bool = False,
    address: str | None = None,
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    device: Device = "auto",
    settings: Annotated[ScoreSettings, Parameter(name="*", group="Settings")] = ScoreSettings(),
) -> None:
    """Score images: on Ray Data into a Parquet table with -o, or else here and now.

    Args:
        images: Files, folders, globs, zip and tar archives and Parquet tables, local or s3://.
        output: The run's folder, local or s3://. The same command again does only what is missing.
        show: Draw each image, its map and its regions into this .png or .jpg file.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Start the run afresh. This removes only what vcray wrote.
        prune: Drop the rows of images that are not there any more. Without it they stay, as away.
        address: HOST:PORT of a Ray cluster's head, or auto. Default: RAY_ADDRESS, or a private Ray.
        workers: Use at most this many cores. Default: all.
        device: Where perceived runs. auto takes this machine's GPU, but never a cluster's.
    """
    if show is not None:
        if output is not None:
            raise UsageError("--show draws a few images, without -o. For a run: vcray report RUN")
        vcray.show(images, show, device=device, **dict(settings))
        say(printable_lines(f"The figure is in {show}"))
    if output is not None:
        result = vcray.score(
            images,
            output,
            overwrite=overwrite,
            prune=prune,
            address=address,
            workers=workers,
            device=device,
            **settings.model_dump(exclude_unset=True),  # An old run has defaults of its own.
        )
        summary = result.summary
        if json:
            print_table(result.table, json=True)
        parts = [str(summary), *_first_failures(result.table), f"The table is in {output}"]
        (say if json else print)(printable_lines("\n\n".join(parts)))
    elif address or overwrite or prune:
        raise UsageError("--address, --overwrite and --prune go with an output folder: add -o RUN.")
    else:
        summary = _score_here(images, show, settings, workers, device, json)
        if summary.counts["images"] > 1 or summary.passed_over:
            say(printable_lines(f"\n{summary}"))
        elif summary.grey_note:
            say(summary.grey_note)
    if not summary.scored:
        raise VcrayError("No image could be scored.")


def _first_failures(table: "pa.Table") -> list[str]:
    """A paragraph, or none."""
    failed = table.select(["image", "error"]).drop_null()
    lines = [printable(": ".join(row.values())) for row in failed[:_MOST_FAILURES].to_pylist()]
    lines += ["The column `error` has the other failures."] * (len(failed) > _MOST_FAILURES)
    return ["\n".join(lines)] if lines else []


def _score_here(
    images: tuple[str, ...],
    show: str | None,
    settings: ScoreSettings,
    workers: int | None,
    device: Device,
    json: bool,
) -> "Summary":
    """Print each row as it comes. This loads neither Ray nor Arrow, so one image is quick."""
    from vcray.complexity.grey import GreyCount
    from vcray.datasets.images.listing import Listing
    from vcray.pipelines.score.rows import score_in_threads
    from vcray.pipelines.score.scorers import load_networks, make_scorer
    from vcray.pipelines.score.summary import Summary
    from vcray.storage.stores import locate

    started, listing = time.monotonic(), Listing(images)
    figure = show and locate(show)
    entries = [entry for entry in listing if entry.file.location != figure]
    scorer = load_networks(make_scorer(settings), device)
    scores: dict[str, list[float]] = {name: [] for name in scorer.columns}
    printed, errors, grey = ScoreRows(scorer.columns, scorer.reference), [], 0
    with progress(len(entries), "images") as advance:
        for row in score_in_threads(entries, scorer, workers):
            if json:
                print_json([row])
            else:
                printed.print_row(row)
            if row["error"]:
                errors.append(row["error"])
            else:
                grey += row.get("grey", False)
                for name, values in scores.items():
                    values.append(row[name])
            advance(1)
    sys.stdout.flush()
    scored, seconds = len(entries) - len(errors), time.monotonic() - started
    return Summary.of(
        scored, scores, errors, listing.passed_over, seconds, GreyCount(grey), scorer.reference
    )
