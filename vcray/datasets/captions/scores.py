"""The scores and the test images of a data set."""

import re
from typing import NamedTuple

from vcray.complexity.scale import complexity_of
from vcray.datasets.keys import KEY_COLUMNS, Key, keys_of
from vcray.datasets.tables import column_name, read_table
from vcray.datasets.tables.table import NOTHING
from vcray.errors import MissingColumnError, VcrayError
from vcray.storage.record import RunRecord
from vcray.storage.stores import find

_LABELS = {"1": 1, "true": 1, "complex": 1, "0": 0, "false": 0, "noncomplex": 0}
_ZERO_DECIMALS = re.compile(r"(?<=^[01])(?:[.,]0{1,2})?(?:e\+00)?$")


class Score(NamedTuple):
    """An image's value of the chosen metric, and its count of regions where that is known."""

    value: float
    distinct_regions: int | None
    away: bool = False
    """The image was not there when its run last ran."""


def read_scores(location: str, metric: str) -> tuple[list[Key], list[Score]]:
    """The images that have a score, from a run or a table."""
    metric = column_name(metric)
    table = read_table(location, dict.fromkeys([*KEY_COLUMNS, "distinct_regions", metric, "away"]))
    if not (metric in table or (metric == "complexity" and "distinct_regions" in table)):
        _refuse_run_without(location, metric)
    counts = table.numbers("distinct_regions", whole=True)
    if metric == "complexity" and table.require("distinct_regions", metric) != metric:
        values = [None if count is None else complexity_of(count) for count in counts]
    else:
        values = table.numbers(table.require(metric))
    keys, scores = [], []
    away = [text.lower() == "true" for text in table.texts("away")]
    for key, value, count, is_away in zip(keys_of(table), values, counts, away, strict=True):
        if key.image and value is not None:
            if metric == "complexity" and not 0 <= value <= 1:
                raise VcrayError(f"{location}: complexity is from 0 to 1, but holds {value:g}.")
            keys.append(key)
            scores.append(Score(value, None if count is None else int(count), is_away))
    if not keys:
        raise VcrayError(f"{location} holds no scores.")
    return keys, scores


def _refuse_run_without(location: str, metric: str) -> None:
    if find(location).is_folder and (record := RunRecord.find(location)) and record.kind == "score":
        raise MissingColumnError(f"The run in {location} has no column {metric}.", metric)


def read_test_images(location: str) -> tuple[list[Key], list[int | None]]:
    """The images that a table names, and the label of each if it has one."""
    table = read_table(location, [*KEY_COLUMNS, "label"])
    if not len(table):
        raise VcrayError(f"{location} names no images.")
    labels = []
    for text in table.texts("label"):
        word = _ZERO_DECIMALS.sub("", text.lower())
        if word not in _LABELS and word not in NOTHING:
            raise VcrayError(f"{location}: a label is 1, 0 or empty, but one is {text[:40]!r}.")
        labels.append(_LABELS.get(word))
    return keys_of(table), labels
