"""The images that sets may be drawn from, with their groups and the columns to match."""

from collections.abc import Iterator, Sequence
from sys import intern
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vcray.complexity.arrays import Doubles
from vcray.complexity.metrics import ALWAYS, metric_names
from vcray.complexity.picking import Places
from vcray.datasets.attributes import read_attributes
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.select.settings import SelectSettings
from vcray.progress import say
from vcray.storage.ranked_scores import RankedScores
from vcray.storage.spool import Spool
from vcray.storage.sql import quoted


class Pool(NamedTuple):
    """In the order of the images' names, so that a seed gives the same sets on any machine."""

    rows: Spool
    """Those of the whole run."""
    places: Places
    """Of the pool's images among those rows."""
    numbers: dict[str, Doubles]
    labels: list[str]
    """Each image's group, with `--by`."""
    own: list[str]
    """Which of the numbers come from the user's table."""

    def sources_at(self, picked: Places) -> pa.ChunkedArray:
        """The sources of some of the pool's images."""
        return self.rows.take(self.places[picked])["source"]


def read_pool(scores: RankedScores, settings: SelectSettings, table: str | None) -> Pool:
    """The scored images that meet the condition, and have a value in every column that is used."""
    by, wanted = settings.by, [*filter(None, [settings.metric]), *settings.match]
    in_run = [name for name in (*wanted, by or "") if name in scores.schema.names]
    rows = scores.spool(
        f"SELECT {', '.join(map(quoted, dict.fromkeys(['source', 'image', *in_run])))}, "
        f"error IS NULL AND coalesce(({settings.where or 'true'}\n), false) AS _is_eligible "
        "FROM scores ORDER BY image, source"
    )
    if not len(rows) or not (is_usable := _values(rows, "_is_eligible")).any():
        raise no_images(settings)
    own = _own_columns(table, settings, list(_paths(rows)), scores) if table else {}

    columns = {name: own[name] if name in own else _column(name, rows, scores) for name in wanted}
    numbers = {name: np.array(column, dtype=np.float64) for name, column in columns.items()}
    labels = (own[by] if by in own else _labels(by, rows, scores)) if by else []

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
        rows,
        kept,
        {name: values[kept] for name, values in numbers.items()},
        [labels[at] for at in kept] if by else [],
        [name for name in numbers if name in own],
    )


def no_images(settings: SelectSettings) -> VcrayError:
    """The error for an empty pool."""
    return VcrayError(
        "No scored image meets --where." if settings.where else "The run has no scored image."
    )


def _values(rows: Spool, name: str) -> NDArray[Any]:
    return np.concatenate([table[name].to_numpy().copy() for table in rows])


def _paths(rows: Spool) -> Iterator[str]:
    """After `vcray score animals tools`, no name has a folder, and each gets that of its source."""
    has_folders = any(pc.any(pc.match_substring(table["image"], "/")).as_py() for table in rows)
    for table in rows:
        images = table["image"].to_pylist()
        if has_folders:
            yield from images
        else:
            for source, image in zip(table["source"].to_pylist(), images, strict=True):
                yield f"{source.split('/')[-2].removesuffix('!')}/{image}"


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


def _column(name: str, rows: Spool, scores: RankedScores) -> Doubles:
    if name not in (*scores.schema.names, *ALWAYS, *metric_names()):
        raise UsageError(
            f"The run has no column {name}. It has {', '.join(scores.metrics)}. "
            "For a column of your own, give the table that has it with --table."
        )
    scores.require_metric(name)
    return _values(rows, name)


def _labels(by: str, rows: Spool, scores: RankedScores) -> list[str]:
    if by == "folder":
        return [intern(path.partition("/")[0]) if "/" in path else "" for path in _paths(rows)]
    if by not in scores.schema.names:
        raise UsageError(
            f"--by is {by!r}: give folder, a column of the run, or a column of your --table."
        )
    values = (value for table in rows for value in table[by].to_pylist())
    return ["" if value is None else intern(str(value)) for value in values]
