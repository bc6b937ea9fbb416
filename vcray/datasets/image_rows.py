"""Which image each row of a table is about, where a person has typed the names."""

from collections.abc import Sequence
from itertools import chain

from vcray.datasets.images.names import coco_id, kind_by_suffix, suffix
from vcray.datasets.keys import Key, no_match, places_among, plain_id
from vcray.datasets.tables import Table
from vcray.errors import VcrayError

# The first that a table has counts. In a folder from `vcray select`, `file` names the copy.
IMAGE_COLUMNS = (
    "file",
    "image",
    "file_name",
    "filename",
    "image_name",
    "path",
    "image_id",
    "stimulus",
    "name",
)


def image_keys(table: Table) -> list[Key]:
    """What each row names, which may be empty."""
    names = table.texts(column := table.require(*IMAGE_COLUMNS))
    if column == "image_id":
        names = [plain_id(table, name) for name in names]
    return list(map(_whole, names))


def images_of_rows(
    keys: Sequence[Key], categories: Sequence[str], images: Sequence[str], sides: tuple[str, str]
) -> list[int | None]:
    """By name, with or without the extension and the folders. `sides` are the two locations."""
    if not any(found := _by_name(keys, images)):
        raise no_match(keys[0].image, images[0], sides)
    found = _by_category(categories, images, found)
    for key, places in zip(keys, found, strict=True):
        if len(places) > 1:
            raise VcrayError(
                f"{key.image!r} in {sides[0]} could be {images[places[0]]!r} or "
                f"{images[places[1]]!r}. Give its folder and extension too."
            )
    return [places[0] if places else None for places in found]


def _by_name(keys: Sequence[Key], images: Sequence[str]) -> list[list[int]]:
    """Each key is compared with the images' names in its own form: with extension, or bare."""
    forms = [_whole if kind_by_suffix(key.image) else _bare for key in keys]
    in_form = {form: list(map(form, images)) for form in set(forms)}
    names = [key.image.replace("\\", "/") for key in keys]
    given = set(names)
    named = {at for own in in_form.values() for at, key in enumerate(own) if key.image in given}
    found: list[list[int]] = [[] for _ in keys]
    for form, own in in_form.items():
        rows = [row for row, its in enumerate(forms) if its is form]
        for row, places in zip(rows, places_among([keys[row] for row in rows], own), strict=True):
            # A table that names both `a.png` and `extra/a.png` means two images.
            namesakes = {at for at in places if names[row].endswith(f"/{own[at].image}")} & named
            found[row] = [at for at in places if at not in namesakes]
    return found


def _by_category(
    categories: Sequence[str], images: Sequence[str], found: list[list[int]]
) -> list[list[int]]:
    """An image in the category's own folder. If that is missing, never another one's namesake."""
    folders = [set(image.casefold().split("/")[:-1]) for image in images]
    categories = [category.casefold() for category in categories]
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
