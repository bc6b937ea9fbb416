"""COCO's boxes, and the captions of their images: a folder, the published zip, or one file."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from vcray.complexity.pixels import as_image
from vcray.datasets.captions.coco import (
    annotation_files,
    captions_alone,
    expecting,
    id_text,
    image_keys,
)
from vcray.datasets.captions.coco_layout import annotation_places
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.decoding import decode
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.reading import read_scattered
from vcray.datasets.keys import Key, Numbered, places_among
from vcray.datasets.text import parse_json, whole_text
from vcray.errors import ImageError, VcrayError
from vcray.importance.arrays import Ints
from vcray.importance.photos.boxes import BOXES, IMAGES, Boxes
from vcray.importance.photos.scenes import Photos
from vcray.importance.scenes import DescribedScene, Sentences
from vcray.storage.file import File, join
from vcray.storage.stores import store_of

_INSTANCES = re.compile(r"(?:^|/)instances(?:_(?P<part>[a-z]*(?P<year>\d*)))?\.json$")
_USED = {"images", "annotations", "categories", "id", "image_id", "category_id", "name"}
_USED |= {"file_name", "width", "height", "bbox", "iscrowd"}
_AGREEMENT_IMAGES = 2000


class CocoObjects:
    """The `files` of instances in a `place`. Each part is read at need."""

    def __init__(self, location: str, place: File, files: list[str]) -> None:
        self.location, self._place, self._files = location, place, files

    @classmethod
    def find(cls, location: str) -> "CocoObjects | None":
        """Those of the latest year, since 2014 and 2017 hold the same images."""
        if not (named := store_of(location).stat(location)):
            return None
        if location.lower().endswith(".json"):
            beside = _renamed(location, "captions", "instances")
            return cls(location, named, [beside if store_of(location).stat(beside) else location])
        if named.is_folder or location.lower().endswith(".zip"):
            for place in annotation_places(named):
                with annotation_files(place) as files:
                    years = {n: m["year"] or "" for n in files if (m := _INSTANCES.search(n))}
                if years:
                    latest = max(years.values())
                    return cls(location, place, sorted(n for n in years if years[n] == latest))
        return None

    @cached_property
    def boxes(self) -> Boxes:
        """Every image and every box, but not the box round a crowd, whose members have theirs."""
        images, boxes = list[dict[str, Any]](), []
        for name in self._files:
            with expecting(name, "COCO's instances"):
                content, scene_of = parse_json(self._read(name), name, _slim), dict[str, int]()
                for row, key in zip(
                    content["images"], image_keys(content["images"], name), strict=True
                ):
                    if scene_of.setdefault(id_text(row["id"]), len(images)) == len(images):
                        images.append(_image(key, row, name))
                boxes.append(_boxes_in(content, scene_of, name))
        return Boxes(pa.Table.from_pylist(images, IMAGES), pa.concat_tables(boxes))

    @cached_property
    def scenes(self) -> Photos:
        """An image's number is its position in the files."""
        return Photos.of(self.boxes)

    @cached_property
    def sentences(self) -> Sentences:
        """From the file of captions beside each file of instances. A blank one is left out."""
        keys, described = annotated_keys(self.boxes.images), []
        with annotation_files(self._place) as files:
            for name in self._caption_files:
                described += captions_alone(name, files) if name in files else []
        scenes, texts = list[int](), list[str]()
        for scene, places in enumerate(places_among(keys, [image.key for image in described])):
            texts += [text for place in places for text in described[place].captions if text]
            scenes += [scene] * (len(texts) - len(scenes))
        if not texts:
            raise VcrayError(
                f"{self.location} has no captions of its images to learn from, in a file such as "
                "captions_train2017.json. To rank objects without captions, give --model builtin."
            )
        return Sentences(np.array(scenes), texts)

    @cached_property
    def described(self) -> list[DescribedScene]:
        """Images evenly spread over the data set, to measure agreement on."""
        scenes, (scene_of, texts) = self.scenes, self.sentences
        usable = np.intersect1d(np.flatnonzero(scenes.sizes), scene_of)
        found = {
            number: DescribedScene(scenes.kind[scenes.objects_of(np.array([number]))].tolist(), [])
            for number in usable[:: len(usable) // _AGREEMENT_IMAGES + 1]
        }
        for number in np.flatnonzero(np.isin(scene_of, list(found))):
            found[scene_of[number]].sentences.append(texts[number])
        return list(found.values())

    def pictures(self, scenes: Ints) -> list[Image.Image | None]:
        """These images, where they lie beside the annotations as they do in a copy of COCO."""
        names = self.boxes.images["image"].take(scenes).to_pylist()
        sources = {s: name for name in names if ".." not in name for s in self._sources(name)}
        found = {}
        for entry, content in read_scattered(list(find_entries(sources, ArchiveIndex()).values())):
            try:
                if isinstance(content, bytes):
                    found[sources[entry.source]] = as_image(decode(content))
            except ImageError:
                continue
        return [found.get(name) for name in names]

    def digest(self) -> str:
        """Changes whenever a file of instances or of captions does."""
        digest = hashlib.sha256()
        for name in (*self._files, *self._caption_files):
            digest.update(hashlib.sha256(self._read(name)).digest())
        return digest.hexdigest()

    @property
    def _caption_files(self) -> list[str]:
        names = (_renamed(name, "instances", "captions") for name in self._files)
        return [name for name in names if name not in self._files]

    def _read(self, name: str) -> bytes:
        with annotation_files(self._place) as files:
            return files[name]() if name in files else b""

    def _sources(self, name: str) -> Iterator[str]:
        root = self.location
        if root.lower().endswith(".json"):
            root = root.rpartition("/")[0]
        root = root.removesuffix("/annotations")
        parts = [m["part"] for file in self._files if (m := _INSTANCES.search(file)) and m["part"]]
        for folder in (root, join(root, "images")):
            yield join(folder, name)
            for part in parts:
                yield from (join(folder, f"{p}/{name}") for p in (part, f"{part}.zip!/{part}"))


def annotated_keys(images: pa.Table) -> list[Key]:
    """Of the rows of a table whose `image` and `image_id` come from a COCO file."""
    return list(
        map(Numbered, images["image"].to_pylist(), images["image_id"].to_pylist(), strict=True)
    )


def _renamed(location: str, old: str, new: str) -> str:
    return re.sub(f"{old}(?=[^/]*$)", new, location)


def _slim(entry: dict[str, Any]) -> dict[str, Any]:
    """Drop the outlines as they are parsed, for they would take gigabytes."""
    return {name: value for name, value in entry.items() if name in _USED}


def _boxes_in(content: dict[str, Any], scene_of: dict[str, int], file: str) -> pa.Table:
    names = {id_text(row["id"]): whole_text(row["name"]) for row in content["categories"]}
    scenes, labels, sides = [], [], []
    for number, row in enumerate(content["annotations"], 1):
        if row.get("iscrowd") not in (1, "1"):
            scenes.append(scene_of.get(id_text(row["image_id"])))
            labels.append(names.get(id_text(row["category_id"])))
            sides.append(box := _numbers(row["bbox"]))
            if scenes[-1] is None or labels[-1] is None:
                lacking = "image" if scenes[-1] is None else "category"
                raise VcrayError(f"{file} does not list the {lacking} of annotation {number}.")
            if len(box) != 4 or min(box[2:]) < 0:
                raise VcrayError(
                    f"{file}: the bbox of annotation {number} is not [x, y, width, height]."
                )
    return pa.table([scenes, labels, *np.array(sides).reshape(-1, 4).T], BOXES)


def _numbers(values: Any) -> list[float]:
    """Nothing, unless all are finite numbers."""
    try:
        numbers = list(map(float, values)) if isinstance(values, list) else []
    except TypeError, ValueError, OverflowError:
        return []
    return numbers if all(map(isfinite, numbers)) else []


def _image(key: Key, row: dict[str, Any], file: str) -> dict[str, Any]:
    size = _numbers([row.get("width"), row.get("height")])
    if not size or min(size) <= 0:
        raise VcrayError(f"{file}: the image {key.image} needs a width and a height above 0.")
    return dict(zip(IMAGES.names, [*key, *size], strict=True))
