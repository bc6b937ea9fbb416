"""A rated image, and the joining of ratings to images."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from vcray.datasets.images.entry import Entry
from vcray.datasets.images.names import coco_id, kind_of, suffix
from vcray.datasets.keys import Key, match
from vcray.errors import VcrayError


class Rating(NamedTuple):
    """A row of a table. The category may be empty."""

    key: Key
    value: float
    category: str


class Rated(NamedTuple):
    """An image, and the mean of its ratings."""

    entry: Entry
    value: float
    category: str


class RatedImages(NamedTuple):
    """What was read, and how much of each kind was left out."""

    images: list[Rated]
    left_out: dict[str, int]
    is_savoias: bool = False


def join_ratings(
    ratings: Sequence[Rating], entries: Sequence[Entry], sides: tuple[str, str]
) -> RatedImages:
    """By name, with or without the extension and the folders. `sides` are the two locations."""
    has_extensions = any(kind_of(rating.key.image) for rating in ratings)
    keys = [Key.of(entry.image, "") if has_extensions else _bare(entry.image) for entry in entries]
    found = match([rating.key for rating in ratings], keys, sides)
    found = _by_category(ratings, entries, _without_namesakes(ratings, keys, found))
    of_image = defaultdict(list)
    for rating, places in zip(ratings, found, strict=True):
        if len(places) > 1:
            raise VcrayError(
                f"{rating.key.image!r} in {sides[0]} could be {entries[places[0]].image!r} or "
                f"{entries[places[1]].image!r}. Give its folder and extension too."
            )
        if places:
            of_image[places[0], rating.category].append(rating.value)
    images = [
        Rated(entries[at], fmean(values), category)
        for (at, category), values in sorted(of_image.items())
    ]
    left_out = {
        "ratings without an image": found.count([]),
        "images without a rating": len(entries) - len({at for at, _ in of_image}),
    }
    return RatedImages(images, left_out)


def _without_namesakes(
    ratings: Sequence[Rating], keys: Sequence[Key], found: list[list[int]]
) -> list[list[int]]:
    """A table that names both `a.png` and `extra/a.png` means two images."""
    names = [rating.key.image.replace("\\", "/") for rating in ratings]
    named = set(names).intersection(key.image for key in keys)
    return [
        [
            at
            for at in places
            if keys[at].image not in named or not name.endswith(f"/{keys[at].image}")
        ]
        for name, places in zip(names, found, strict=True)
    ]


def _by_category(
    ratings: Sequence[Rating], entries: Sequence[Entry], found: list[list[int]]
) -> list[list[int]]:
    """An image in the category's own folder. If that is missing, never another one's namesake."""
    folders = [set(entry.image.casefold().split("/")[:-1]) for entry in entries]
    categories = [rating.category.casefold() for rating in ratings]
    own = [
        [at for at in places if category in folders[at]]
        for category, places in zip(categories, found, strict=True)
    ]
    taken, have_folders = set(chain(*own)), set(chain(*folders))
    return [
        its_own or [at for at in places if at not in taken or category not in have_folders]
        for category, places, its_own in zip(categories, found, own, strict=True)
    ]


def _bare(name: str) -> Key:
    identifier = coco_id(name)
    stem = name[: len(name) - len(suffix(name))]
    return Key.of(stem, "" if identifier is None else str(identifier))
