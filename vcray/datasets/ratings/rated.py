"""A rated image, and the joining of ratings to images."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from vcray.datasets.images.entry import Entry
from vcray.datasets.images.names import coco_id, kind_by_suffix, suffix
from vcray.datasets.keys import Key, no_match, places_among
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
    if not any(found := _by_name([rating.key for rating in ratings], entries)):
        raise no_match(ratings[0].key.image, entries[0].image, sides)
    found = _by_category(ratings, entries, found)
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


def side_by_side(sets: Mapping[str, RatedImages]) -> RatedImages:
    """Several sets, by location, as one. Each has its own scale, so no two share a category."""
    if len(sets) == 1:
        return next(iter(sets.values()))
    names = [location.rpartition("/")[2] for location in sets]
    if len(set(names)) < len(names):
        names = list(sets)
    images = [
        image._replace(category=f"{name}/{image.category}".rstrip("/"))
        for name, rated in zip(names, sets.values(), strict=True)
        for image in rated.images
    ]
    return RatedImages(images, sum((Counter(rated.left_out) for rated in sets.values()), Counter()))


def _by_name(keys: Sequence[Key], entries: Sequence[Entry]) -> list[list[int]]:
    """Each key is compared with the images' names in its own form: with extension, or bare."""
    forms = [_whole if kind_by_suffix(key.image) else _bare for key in keys]
    images = {form: [form(entry.image) for entry in entries] for form in set(forms)}
    names = [key.image.replace("\\", "/") for key in keys]
    given = set(names)
    named = {at for own in images.values() for at, key in enumerate(own) if key.image in given}
    found: list[list[int]] = [[] for _ in keys]
    for form, own in images.items():
        rows = [row for row, its in enumerate(forms) if its is form]
        for row, places in zip(rows, places_among([keys[row] for row in rows], own), strict=True):
            # A table that names both `a.png` and `extra/a.png` means two images.
            namesakes = {at for at in places if names[row].endswith(f"/{own[at].image}")} & named
            found[row] = [at for at in places if at not in namesakes]
    return found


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


def _whole(name: str) -> Key:
    return Key.of(name, "")


def _bare(name: str) -> Key:
    identifier = coco_id(name)
    stem = name[: len(name) - len(suffix(name))]
    return Key.of(stem, "" if identifier is None else str(identifier))
