"""How a file names an image, and which image of another file that is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from vcray.datasets.images.names import coco_id
from vcray.datasets.tables import Table
from vcray.errors import VcrayError

KEY_COLUMNS = ("image", "file_name", "filename", "image_id")
_ID = re.compile(r"0*(\d{1,18})(?:[.,]0{1,2})?", re.ASCII)
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?[Ee]\+(\d\d?)", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\u2019\s]\d{3})+")
_AS_TYPED = str.maketrans("\\\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "/  ")


class Key(NamedTuple):
    """An image's name and its COCO id. Without a name, the id stands for it."""

    image: str
    image_id: int | None

    @classmethod
    def of(cls, name: str, identifier: str) -> "Key":
        """From text, either of which may be empty."""
        digits = _ID.fullmatch(identifier or name)
        number = int(digits[1]) if digits else coco_id(name)
        return cls(name or (digits[1] if digits else identifier), number)


def keys_of(table: Table) -> list[Key]:
    """The image of each row."""
    column = table.require(*KEY_COLUMNS)
    names = [""] * len(table) if column == "image_id" else table.texts(column)
    rows = zip(names, table.texts("image_id"), strict=True)
    return [Key.of(name, plain_id(table, text, has_name=bool(name))) for name, text in rows]


def plain_id(table: Table, text: str, *, has_name: bool = False) -> str:
    """An id that a spreadsheet has formatted as a number. With a name, it can be done without."""
    if text.isdecimal():
        return text
    if parts := _SCIENTIFIC.fullmatch(text):
        digits, length = parts[1] + (parts[2] or ""), int(parts[3]) + 1
        if not digits[length:].strip("0") and (len(digits) >= length or text[1] == "e"):
            return digits[:length].ljust(length, "0")  # R writes 100000 as 1e+05.
    if (parts or _GROUPED.fullmatch(text)) and not has_name:
        reason = "is a formatted number. Save ids as plain digits, or call a column of names image"
        raise table.refusal("image_id", text, reason)
    return text


def match(keys: Sequence[Key], others: Sequence[Key], sides: tuple[str, str]) -> list[list[int]]:
    """As `places_among`, where at least one must be found. `sides` are the two locations."""
    if not any(found := places_among(keys, others)):
        raise no_match(keys[0].image, others[0].image, sides)
    return found


def places_among(keys: Sequence[Key], others: Sequence[Key]) -> list[list[int]]:
    """For each key, where it is among the others: by name or by id, whichever finds more."""
    return max(
        _by_name(keys, others), _by_id(keys, others), key=lambda places: sum(map(bool, places))
    )


def no_match(first: str, second: str, sides: tuple[str, str]) -> VcrayError:
    """The error for two files with no image in common, given a name from each."""
    return VcrayError(
        f"No image of {sides[0]} is in {sides[1]}: the first has {first!r}, "
        f"the second {second!r}. They are joined on image or on image_id."
    )


def _by_id(keys: Sequence[Key], others: Sequence[Key]) -> list[list[int]]:
    places = defaultdict(list)
    for at, other in enumerate(others):
        if other.image_id is not None:
            places[other.image_id].append(at)
    return [[] if key.image_id is None else places.get(key.image_id, []) for key in keys]


def _by_name(keys: Sequence[Key], others: Sequence[Key]) -> list[list[int]]:
    """The same path, or else paths of which one ends with the other."""
    whole, ending = defaultdict(list), defaultdict(list)
    for at, other in enumerate(others):
        path, *tails = _tails(other.image)
        whole[path].append(at)
        for tail in tails:
            ending[tail].append(at)

    def find(key: Key) -> list[int]:
        path, *tails = _tails(key.image)
        shorter = next((whole[tail] for tail in tails if tail in whole), [])
        return whole.get(path) or ending.get(path) or shorter

    return list(map(find, keys))


def _tails(name: str) -> list[str]:
    parts = unicodedata.normalize("NFC", name).translate(_AS_TYPED).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
