"""How a file names an image, and which image of another file that is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from vcray.datasets.images.names import coco_id, kind_by_suffix, suffix
from vcray.datasets.tables import Table
from vcray.errors import VcrayError
from vcray.progress import say

KEY_COLUMNS = ("image", "file_name", "filename", "image_name", "image_id")
_ID = re.compile(r"0*(\d{1,18})(?:[.,]0{1,2})?", re.ASCII)
_SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?[Ee]\+(\d\d?)", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\u2019\s]\d{3})+")
_SPLITS = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])")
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
        if digits and not name:
            return BareId(digits[1], number)
        return cls(name or identifier, number)


class BareId(Key):
    """An id without a name. It matches no name, not even a row's number."""

    __slots__ = ()


class Numbered(Key):
    """An image of an annotation file, which may have numbered its images in its own way."""

    __slots__ = ()


def keys_of(table: Table) -> list[Key]:
    """The image of each row."""
    column = table.require(*KEY_COLUMNS)
    names = [""] * len(table) if column == "image_id" else table.texts(column)
    has_ids = "image_id" in table

    def key(name: str, identifier: str) -> Key:
        if has_ids and not identifier:  # So digits are no id here, but as a rule a row's number.
            return Key(name, coco_id(name))
        return Key.of(name, plain_id(table, identifier, has_name=bool(name)))

    return list(map(key, names, table.texts("image_id"), strict=True))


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
    if any(found := places_among(keys, others)):
        return found
    if not any(found := _by_file_name(keys, others)):
        raise no_match(keys[0].image, others[0].image, sides)
    say(f"The folders in {sides[0]} are not those in {sides[1]}. Joining by file name alone.")
    return found


def places_among(keys: Sequence[Key], others: Sequence[Key]) -> list[list[int]]:
    """For each key, where it is among the others.

    That goes by name, unless ids find more and no image has the same name under another id.
    """
    by_name = _by_name(keys, others)
    if all(by_name) or any(
        key.image_id is not None
        and (ids := {others[at].image_id for at in places} - {None})
        and key.image_id not in ids
        for key, places in zip(keys, by_name, strict=True)
    ):
        return by_name
    return max(by_name, _by_id(keys, others), key=lambda places: sum(map(bool, places)))


def no_match(first: str, second: str, sides: tuple[str, str]) -> VcrayError:
    """The error for two files with no image in common, given a name from each."""
    return VcrayError(
        f"No image of {sides[0]} is in {sides[1]}: the first has {first!r}, "
        f"the second {second!r}. They are joined on image or on image_id."
    )


def _by_id(keys: Sequence[Key], others: Sequence[Key]) -> list[list[int]]:
    places: dict[int | None, list[int]] = defaultdict(list)
    for at, other in enumerate(others):
        if other.image_id is not None:
            places[other.image_id].append(at)
    _refuse_two_numberings(keys, others)
    _refuse_two_numberings(others, keys)
    return [
        [at for at in places.get(key.image_id, ()) if not _names_differ(key, others[at])]
        for key in keys
    ]


def _id_in_name(key: Key) -> int | None:
    """That of a file with COCO's kind of name."""
    return coco_id(key.image) if kind_by_suffix(key.image) else None


def _names_differ(one: Key, other: Key) -> bool:
    """Whether their names show that two keys with the same id are different images."""
    if None not in (ids := (_id_in_name(one), _id_in_name(other))):
        return ids[0] != ids[1]
    # An annotation file's image 7, cat.jpg, is not the file 000000000007.jpg. But 7.jpg is.
    unlike = one if ids[0] is None else other
    stem = _tails(unlike.image)[-1].lower().removesuffix(suffix(unlike.image))
    is_own_number = isinstance(unlike, Numbered) and stem.lstrip("0") != str(unlike.image_id or "")
    return is_own_number and ids != (None, None)


def _refuse_two_numberings(keys: Sequence[Key], others: Sequence[Key]) -> None:
    """An id without a file's name may mean a renumbered image's new id, or the one in its name."""
    unnamed = {other.image_id for other in others if not kind_by_suffix(other.image)} - {None}
    for key in keys if unnamed else ():
        if (
            key.image_id in unnamed
            and (named := _id_in_name(key)) in unnamed
            and named != key.image_id
        ):
            raise VcrayError(
                f"{key.image!r} has the id {key.image_id}, so ids alone do not say which image is "
                "meant. Give the images' file names in a column named image."
            )


def _by_name(keys: Sequence[Key], others: Sequence[Key]) -> list[list[int]]:
    """The same path, or else paths of which one ends with the other."""
    whole, ending = defaultdict(list), defaultdict(list)
    for at, other in enumerate(others):
        if isinstance(other, BareId):
            continue
        path, *tails = _tails(other.image)
        whole[path].append(at)
        for tail in tails:
            ending[tail].append(at)

    def find(key: Key) -> list[int]:
        path, *tails = _tails(key.image)
        shorter = next((whole[tail] for tail in tails if tail in whole), [])
        return whole.get(path) or ending.get(path) or shorter

    return [[] if isinstance(key, BareId) else find(key) for key in keys]


def _by_file_name(keys: Sequence[Key], others: Sequence[Key]) -> list[list[int]]:
    """For paths of another machine, if no two images on either side have the same name.

    But train/1.jpg is not test/1.jpg.
    """
    sides = [[_tails(key.image)[-1] for key in side] for side in (keys, others)]
    paths = [{key.image for key in side} for side in (keys, others)]
    if any(len({*names}) < len(whole) for names, whole in zip(sides, paths, strict=True)):
        return []
    places = defaultdict(list)
    for at, name in enumerate(sides[1]):
        if kind_by_suffix(name):
            places[name].append(at)
    return [
        [at for at in places.get(name, ()) if not _splits_differ(key, others[at])]
        for key, name in zip(keys, sides[0], strict=True)
    ]


def _splits_differ(*keys: Key) -> bool:
    folders = (_tails(key.image)[0].rpartition("/")[0].lower() for key in keys)
    one, other = (_SPLITS.findall(folder)[-1:] for folder in folders)
    return bool(one and other and one != other)


def _tails(name: str) -> list[str]:
    parts = unicodedata.normalize("NFC", name).translate(_AS_TYPED).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
