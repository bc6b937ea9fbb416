"""The images that sets may be drawn from, with their groups and the columns to match."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from vcray.complexity.arrays import Doubles
from vcray.complexity.metrics import ALWAYS, metric_names
from vcray.datasets.attributes import read_attributes
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.select.settings import SelectSettings
from vcray.progress import say
from vcray.storage.ranked_scores import RankedScores
from vcray.storage.sql import quoted


class Pool(NamedTuple):
    """In the order of the images' names, so that a seed gives the same sets on any machine."""

    sources: pa.ChunkedArray
    numbers: dict[str, Doubles]
    labels: list[str]
    """Each image's group, with `--by`."""
    own: list[str]
    """Which of the numbers come from the user's table."""


def read_pool(scores: RankedScores, settings: SelectSettings, table: str | None) -> Pool:
    """The scored images that meet the condition, and have a value in every column that is used."""
    by, wanted = settings.by, [*filter(None, [settings.metric]), *settings.match]
    in_run = [name for name in (*wanted, by or "") if name in scores.schema.names]
    rows = scores.ask(
        f"SELECT {', '.join(map(quoted, dict.fromkeys(['source', 'image', *in_run])))}, "
        f"error IS NULL AND coalesce(({settings.where or 'true'}\n), false) AS _is_eligible "
        "FROM scores ORDER BY image, source"
    )
    if not (is_usable := np.array(rows["_is_eligible"])).any():
        raise no_images(settings)
    images = _paths(rows)
    own = _own_columns(table, settings, images, scores) if table else {}

    columns = {name: own[name] if name in own else _column(name, rows, scores) for name in wanted}
    numbers = {name: np.array(column, dtype=np.float64) for name, column in columns.items()}
    labels = (own[by] if by in own else _labels(by, rows, images, scores)) if by else []

    is_missing = {name: ~np.isfinite(values) for name, values in numbers.items()}
    if by:
        is_missing[by] = np.array([not label for label in labels])
    for name, lacks in is_missing.items():
        if count := int((is_usable & lacks).sum()):
            say(f"Left out, images with no {name}: {count:,}")
        is_usable &= ~lacks
    if not len(kept := np.flatnonzero(is_usable)):
        raise VcrayError(f"No image has all of {', '.join(is_missing)}.")
    return Pool(
        rows["source"].take(kept),
        {name: values[kept] for name, values in numbers.items()},
        [labels[at] for at in kept] if by else [],
        [name for name in numbers if name in own],
    )


def no_images(settings: SelectSettings) -> VcrayError:
    """The error for an empty pool."""
    return VcrayError(
        "No scored image meets --where." if settings.where else "The run has no scored image."
    )


def _paths(rows: pa.Table) -> list[str]:
    """After `vcray score animals tools`, no name has a folder, and each gets that of its source."""
    images: list[str] = rows["image"].to_pylist()
    if any("/" in image for image in images):
        return images
    folders = (source.split("/")[-2].removesuffix("!") for source in rows["source"].to_pylist())
    return [f"{folder}/{image}" for folder, image in zip(folders, images, strict=True)]


def _own_columns(
    table: str, settings: SelectSettings, images: Sequence[str], scores: RankedScores
) -> dict[str, list[Any]]:
    """A column that the run has too is the table's, since that was given for it."""
    columns, unknown = read_attributes(table, settings.match, settings.by, images, scores.location)
    if not columns:
        names = " or ".join([*settings.match, *filter(None, [settings.by])])
        raise UsageError(f"{table} has no column named {names}.")
    for name in columns.keys() & scores.schema.names:
        say(f"{name} is taken from {table}, and not from the run")
    if unknown:
        say(f"Left out, rows of {table} whose image is not in the run: {unknown:,}")
    return columns


def _column(name: str, rows: pa.Table, scores: RankedScores) -> pa.ChunkedArray:
    if name not in (*scores.schema.names, *ALWAYS, *metric_names()):
        raise UsageError(
            f"The run has no column {name}. It has {', '.join(scores.metrics)}. "
            "For a column of your own, give the table that has it with --table."
        )
    scores.require_metric(name)
    return rows[name]


def _labels(by: str, rows: pa.Table, images: Sequence[str], scores: RankedScores) -> list[str]:
    if by == "folder":
        return [image.partition("/")[0] if "/" in image else "" for image in images]
    if by not in scores.schema.names:
        raise UsageError(
            f"--by is {by!r}: give folder, a column of the run, or a column of your --table."
        )
    return ["" if value is None else str(value) for value in rows[by].to_pylist()]
