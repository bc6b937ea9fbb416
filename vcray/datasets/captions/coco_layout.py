"""Where a copy of COCO has its annotations and its images: unpacked, or in the published zips."""

from typing import NamedTuple

from vcray.datasets.captions.coco import parts_of
from vcray.errors import VcrayError
from vcray.storage.file import File, join
from vcray.storage.stores import find, store_of

_ZIPS = ["annotations_trainval2017.zip", "annotations_trainval2014.zip", "annotations.zip"]


class Layout(NamedTuple):
    """Images that have no captions, such as those of test2017, are left out."""

    annotations: str
    images: list[str]
    missing: list[str]
    """A sentence for each part that has captions and no images."""


def find_layout(location: str) -> Layout:
    """Of a folder, or of one zip of all of it. An unpacked part comes before its zip."""
    place = find(location)
    if not place.is_folder:
        if not (place.name.lower().endswith(".zip") and parts_of(place)):
            raise VcrayError(f"{location} is not all of COCO. Name the folder that holds it.")
        return Layout(location, [location], [])

    candidates = annotation_places(place)
    annotations, parts = next(((c, p) for c in candidates if (p := parts_of(c))), (place, []))
    if not parts:
        raise VcrayError(
            f"{location} has no annotations/captions_train2017.json and no {_ZIPS[0]}."
        )
    images, missing = [], []
    for part in parts:
        names = [part, f"images/{part}", f"{part}.zip", f"images/{part}.zip"] if part else []
        if found := _existing(location, names):
            images.append(found[0].location)
        else:
            missing.append(part or "images")
    if not images and (found := _existing(location, ["images", "images.zip"])):
        return Layout(annotations.location, [found[0].location], [])
    lacks = [f"{location} has no {name} folder and no {name}.zip." for name in missing]
    return Layout(annotations.location, images, lacks)


def annotation_places(place: File) -> list[File]:
    """A folder and the zips of annotations in it, or else the file itself."""
    return [place, *(_existing(place.location, _ZIPS) if place.is_folder else [])]


def _existing(folder: str, names: list[str]) -> list[File]:
    return [file for name in names if (file := store_of(folder).stat(join(folder, name)))]
