"""The calls behind `vcray importance SCENES --model RUN`."""

from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa

from vcray.errors import UsageError
from vcray.importance.ranking import rank
from vcray.importance.scenes import MOST_OBJECTS, Scenes, place
from vcray.importance.settings import Rule
from vcray.pipelines.importance.rank import load_model, rank_run
from vcray.storage.stores import PathLike


class RankedObject(NamedTuple):
    """What the model says of one object."""

    name: str
    object: int
    """Its place among the objects that were given, from 0."""
    probability: float
    """That it is important."""
    score: float
    """Its expected soft occurrence."""
    important: bool


def rank_scenes(
    scenes: PathLike,
    model: PathLike,
    output: PathLike | None = None,
    *,
    rule: Rule | None = None,
    overwrite: bool = False,
) -> pa.Table:
    """Rank the objects of each scene in a file or a data set, with an importance run's model."""
    if overwrite and output is None:
        raise UsageError("--overwrite goes with an output folder: add -o FOLDER.")
    return rank_run(scenes, load_model(model, rule), output, overwrite)


def rank_objects(
    objects: Iterable[tuple[str, float, float, int, int]],
    model: PathLike,
    *,
    rule: Rule | None = None,
) -> list[RankedObject]:
    """Rank one scene's objects, each `(png, x, y, depth, flip)`, with an importance run's model."""
    placed = []
    for number, fields in enumerate(objects):
        if number == MOST_OBJECTS:
            raise UsageError(f"A scene may have at most {MOST_OBJECTS} objects.")
        try:
            placed.append(place(*fields))
        except TypeError:
            raise UsageError(f"Object {number} is not (png, x, y, depth, flip).") from None
        except ValueError as error:
            raise UsageError(f"Object {number}: {error}.") from None
    table = rank(Scenes.of([0], [len(placed)], placed), load_model(model, rule).model)
    return [RankedObject(**row) for row in table.select(RankedObject._fields).to_pylist()]
