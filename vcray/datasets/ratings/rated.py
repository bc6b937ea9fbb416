"""A rated image, and the joining of ratings to images."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from vcray.datasets.image_rows import images_of_rows
from vcray.datasets.images.entry import Entry
from vcray.datasets.keys import Key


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
    keys, categories = [rating.key for rating in ratings], [rating.category for rating in ratings]
    found = images_of_rows(keys, categories, [entry.image for entry in entries], sides)
    of_image = defaultdict(list)
    for rating, place in zip(ratings, found, strict=True):
        if place is not None:
            of_image[place, rating.category].append(rating.value)
    images = [
        Rated(entries[at], fmean(values), category)
        for (at, category), values in sorted(of_image.items())
    ]
    left_out = {
        "ratings without an image": found.count(None),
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
