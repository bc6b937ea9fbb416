"""The call behind `vcray score`."""

import os
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

import pyarrow as pa

from vcray.api.notebooks import showing_table
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.listing import Listing
from vcray.errors import UsageError
from vcray.pipelines.placement import Placement
from vcray.pipelines.score.result import ScoreResult
from vcray.pipelines.score.rows import score_in_threads
from vcray.pipelines.score.run import score_run
from vcray.pipelines.score.scorers import load_networks, make_scorer
from vcray.settings import Device
from vcray.storage.run_folder import RunFolder
from vcray.storage.scores import schema_with
from vcray.storage.stores import PathLike, locate


def score(
    images: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    overwrite: bool = False,
    prune: bool = False,
    address: str | None = None,
    workers: int | None = None,
    device: Device = "auto",
    **settings: Any,
) -> ScoreResult:
    """Score files, folders, globs and archives, local or on S3.

    With `output`, Ray Data scores what that run still lacks. Without, this process scores them all.
    The rows of images that are not there any more stay, marked `away`, unless `prune`.
    Further keywords are the fields of `ScoreSettings`, such as `metric=["clutter"]`.
    """
    inputs = [images] if isinstance(images, str | os.PathLike) else images
    chosen = ScoreSettings.of(**settings)
    Placement.of(device=device, workers=workers)
    if output is not None:
        result = score_run(
            inputs,
            output,
            chosen,
            overwrite=overwrite,
            prune=prune,
            address=address,
            workers=workers,
            device=device,
        )
        return showing_table(result, partial(_scorer_of_run, locate(output)))
    if address or overwrite or prune:
        raise UsageError("address, overwrite and prune go with an output folder.")
    started, listing = time.monotonic(), Listing(inputs)
    scorer = load_networks(make_scorer(chosen), device)
    rows = list(score_in_threads(listing, scorer, workers))
    table = pa.Table.from_pylist(rows, schema_with(scorer.settings.computed))
    result = ScoreResult.of(
        table, listing.passed_over, time.monotonic() - started, scorer.reference
    )
    return showing_table(result, lambda: scorer)


def _scorer_of_run(location: str) -> Scorer:
    """A run goes on with its own settings and heads, which a call need not name."""
    from vcray.reports.score.scorer import scorer_of

    folder = RunFolder(location)
    return scorer_of(folder, folder.finished_record("score"))
