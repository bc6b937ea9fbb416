"""A COCO annotation file, cut down to some images."""

import json
import math
from collections.abc import Sequence

import pyarrow as pa

from vcray.datasets.captions.coco import expecting, id_text, image_keys
from vcray.datasets.columns import free_names
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.reading import read_images
from vcray.datasets.keys import Key, match
from vcray.datasets.text import parse_json
from vcray.errors import VcrayError
from vcray.progress import say


def filtered_annotations(location: str, picked: pa.Table, added: Sequence[str] = ()) -> bytes:
    """The file with only the picked images and their annotations. Each gains `added` columns."""
    coco = parse_json(_read(location), location)
    with expecting(location, "a COCO annotation file"):
        images = coco["images"]
        keys = image_keys(images, location)
        if not keys:
            raise VcrayError(f"{location} lists no images.")
        kept = _places(picked, keys, location)
        names = free_names(added, {name for image in images for name in image})
        values = {names[name]: picked[name].to_pylist() for name in added}
        coco["images"] = [
            images[place] | {name: _finite(column[row]) for name, column in values.items()}
            for place, row in sorted(kept.items())
        ]
        ids = {id_text(image["id"]) for image in coco["images"]}
        if "annotations" in coco:
            coco["annotations"] = [a for a in coco["annotations"] if id_text(a["image_id"]) in ids]
    return json.dumps(coco, separators=(",", ":")).encode()


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _read(location: str) -> bytes:
    """A file, or a member as in annotations.zip!/annotations/instances_val2017.json."""
    for _, content in read_images(find_entries([location], ArchiveIndex()).values()):
        if isinstance(content, bytes):
            return content
        raise VcrayError(f"{location} is {content}.")
    raise VcrayError(f"There is no file at {location}.")


def _places(picked: pa.Table, keys: list[Key], location: str) -> dict[int, int]:
    """The picked row of each of the file's images that has one."""
    wanted = list(
        map(Key, picked["image"].to_pylist(), picked["image_id"].to_pylist(), strict=True)
    )
    found = match(wanted, keys, ("the selection", location))
    for key, places in zip(wanted, found, strict=True):
        if len(names := sorted({keys[place].image for place in places})) > 1:
            raise VcrayError(
                f"{key.image!r} may be {names[0]!r} or {names[1]!r} in {location}. "
                "Score the folder that the file's names start from."
            )
    if absent := found.count([]):
        say(f"Picked images that are not in {location}: {absent:,}")
    return {place: row for row, places in enumerate(found) for place in places}
