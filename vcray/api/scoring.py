"""The call behind `vcray score`."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import pyarrow as pa

from vcray.api.notebooks import showing_table
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.errors import UsageError
from vcray.pipelines.placement import Placement
from vcray.pipelines.score.here import ScoringHere
from vcray.pipelines.score.result import ScoreResult
from vcray.pipelines.score.run import score_run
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
    moved_from: PathLike | Iterable[PathLike] = (),
    address: str | None = None,
    workers: int | None = None,
    device: Device = "auto",
    **settings: Any,
) -> ScoreResult:
    """Score files, folders, globs and archives, local or on S3.

    With `output`, Ray Data scores what that run still lacks. Without, this process scores them all.
    The rows of images that are not there any more stay, marked `away`, unless `prune`.
    `moved_from` is where the images were before they were moved or copied: their rows follow them.
    Further keywords are the fields of `ScoreSettings`, such as `metric=["clutter"]`.
    """
    inputs = [images] if isinstance(images, str | os.PathLike) else images
    chosen = ScoreSettings.of(**settings)
    placement = Placement.of(address=address, device=device, workers=workers)
    if output is not None:
        result = score_run(
            inputs,
            output,
            chosen,
            placement,
            overwrite=overwrite,
            prune=prune,
            moved_from=[moved_from] if isinstance(moved_from, str | os.PathLike) else moved_from,
        )
        return showing_table(result, partial(_scorer_of_run, locate(output)))
    if address or overwrite or prune or moved_from:
        raise UsageError("address, overwrite, prune and moved_from go with an output folder.")
    rows = ScoringHere(inputs, chosen, device, workers)
    table = pa.Table.from_pylist(list(rows), schema_with(rows.scorer.settings.computed))
    return showing_table(ScoreResult(table, rows.summary), lambda: rows.scorer)


def _scorer_of_run(location: str) -> Scorer:
    """A run goes on with its own settings and heads, which a call need not name."""
    from vcray.reports.score.scorer import scorer_of

    folder = RunFolder(location)
    return scorer_of(folder, folder.finished_record("score"))
