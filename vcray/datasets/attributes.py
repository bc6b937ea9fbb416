"""What a user's own table says about each image, such as its condition or its word's frequency."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from vcray.datasets.image_rows import IMAGE_COLUMNS, image_keys, images_of_rows
from vcray.datasets.tables import read_table
from vcray.datasets.tables.table import NOTHING
from vcray.errors import VcrayError

_NO_GROUP = NOTHING - {"none"}  # That is a usual name for a control condition.


class Attributes(NamedTuple):
    """The wanted columns that the table has, each with a value or None for every image."""

    columns: dict[str, list[float | str | None]]
    rows_without_image: int


def read_attributes(
    location: str, numbers: Sequence[str], group: str | None, images: Sequence[str], run: str
) -> Attributes:
    """Join the table to these images of `run`. `group` is a column of text."""
    table = read_table(location, dict.fromkeys([*IMAGE_COLUMNS, *numbers, *filter(None, [group])]))
    keys = image_keys(table)
    if not (rows := [row for row, key in enumerate(keys) if key.image]):
        raise VcrayError(f"{location} names no image.")
    cells: dict[str, Sequence[float | str | None]] = {
        name: table.numbers(name) for name in numbers if name in table
    }
    labels = [""] * len(table)
    if group and group in table:
        spellings: dict[str, str] = {}  # Tool and tool are one group.
        labels = [spellings.setdefault(_folded(text), text) for text in table.texts(group)]
        cells[group] = [None if label.lower() in _NO_GROUP else label for label in labels]
    found = images_of_rows(
        [keys[row] for row in rows], [labels[row] for row in rows], images, (location, run)
    )

    columns: dict[str, list[float | str | None]] = {name: [None] * len(images) for name in cells}
    for name, column in columns.items():
        for row, image in zip(rows, found, strict=True):
            if image is not None and (value := cells[name][row]) is not None:
                if column[image] not in (None, value):
                    raise VcrayError(
                        f"{location} gives {images[image]!r} two values of {name}: "
                        f"{column[image]!r} and {value!r}. Keep one row for each image."
                    )
                column[image] = value
    return Attributes(columns, found.count(None))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
