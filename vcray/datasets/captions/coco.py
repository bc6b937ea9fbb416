"""COCO's annotations: a folder, the zip as it is published, or one captions file."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any, NamedTuple

from pycocotools.coco import COCO

from vcray.datasets.captions.described import Described
from vcray.datasets.keys import Key, Numbered, places_among
from vcray.datasets.text import parse_json, whole_text
from vcray.errors import VcrayError
from vcray.storage.file import File, join
from vcray.storage.stores import is_on_web, store_of

_Files = dict[str, Callable[[], bytes]]

_CAPTIONS = re.compile(r"(?:^|/)captions(?:_(?P<part>[a-z]*)(?P<year>\d*))?\.json$")
_IDS = ("id", "image_id", "category_id")
_USED = {*_IDS, "images", "annotations", "categories", "file_name", "caption", "supercategory"}
# zipfile has a `RuntimeError` for a password, and for a method that it lacks, such as Deflate64.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class _Index(NamedTuple):
    """One file's annotations, and the key of each image that it lists, by its id."""

    coco: COCO
    keys: dict[str, Key]

    def ids_of(self, keys: list[Key], ids: list[str]) -> list[list[str]]:
        """This file's ids for another's images. The two may number them differently."""
        if not self.keys or list(map(self.keys.get, ids)) == keys:
            return [[image_id] for image_id in ids]
        own = list(self.keys)
        return [[own[at] for at in places] for places in places_among(keys, [*self.keys.values()])]


def read_coco(place: File) -> list[Described]:
    """The images of COCO's train and val; val's are for testing. None, if there is no such file."""
    images: dict[str, Described] = {}
    with annotation_files(place) as files:
        for name, is_test in _captions_files(place, files):
            beside = re.sub(r"captions(?=[^/]*$)", "instances", name)
            with expecting(name, "COCO's captions"):
                captions = _load(name, files)
                has_instances = beside != name and beside in files
                instances = _load(beside, files) if has_instances else _Index(COCO(), {})
                _add(images, captions, instances, is_test)
    return list(images.values())


def captions_alone(name: str, files: _Files) -> list[Described]:
    """The images of one file of captions, without their domains."""
    images: dict[str, Described] = {}
    with expecting(name, "COCO's captions"):
        _add(images, _load(name, files), _Index(COCO(), {}), is_test=False)
    return list(images.values())


def parts_of(place: File) -> list[str]:
    """The parts that have captions there, such as train2017. That of captions.json is empty."""
    with annotation_files(place) as files:
        found = (_CAPTIONS.search(name) for name, _ in _captions_files(place, files))
        return [f"{parts['part'] or ''}{parts['year'] or ''}" for parts in found if parts]


@contextmanager
def expecting(location: str, what: str) -> Iterator[None]:
    """Around code that takes parsed JSON to have COCO's shape."""
    try:
        yield
    except (KeyError, TypeError, AttributeError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise VcrayError(f"{location} is not {what}: {problem}.") from error


def id_text(value: object) -> str:
    """The same for 139, 139.0 and "000139"."""
    return str(value).removesuffix(".0").lstrip("0") or "0"


def image_keys(images: Iterable[dict[str, Any]], location: str) -> list[Key]:
    """The key of each of a COCO file's `images`. Its annotations must say whose they are."""
    keys, names = [], dict[str, str]()
    for image in images:
        identifier, name = whole_text(id_text(image["id"])), whole_text(image.get("file_name"))
        if names.setdefault(identifier, name) != name:
            raise VcrayError(
                f"{location} gives the id {identifier} to both {names[identifier]!r} and {name!r}, "
                "so their annotations cannot be told apart. Give each image an id of its own."
            )
        keys.append(Numbered.of(name, identifier))
    return keys


def _add(images: dict[str, Described], captions: _Index, instances: _Index, is_test: bool) -> None:
    ids = list(dict.fromkeys([*captions.keys, *captions.coco.imgToAnns]))
    keys = [captions.keys.get(image_id) or Key.of("", whole_text(image_id)) for image_id in ids]
    for image_id, key, its_ids in zip(ids, keys, instances.ids_of(keys, ids), strict=True):
        image = images.setdefault(key.image, Described(key))
        image.is_test |= is_test
        image.captions += [
            whole_text(a["caption"]).strip() for a in captions.coco.imgToAnns[image_id]
        ]
        for row in (row for its_id in its_ids for row in instances.coco.imgToAnns[its_id]):
            if domain := instances.coco.cats.get(row.get("category_id"), {}).get("supercategory"):
                image.domains.add(whole_text(str(domain)))


def _captions_files(place: File, files: _Files) -> list[tuple[str, bool]]:
    """Of the latest year alone, since 2014 and 2017 hold the same images."""
    if place.name.lower().endswith(".json"):
        return [(place.location, False)]
    found = {name: parts for name in sorted(files) if (parts := _CAPTIONS.search(name))}
    latest = max((parts["year"] or "" for parts in found.values()), default="")
    return [
        (name, parts["part"] == "val")
        for name, parts in found.items()
        if (parts["year"] or "") == latest
    ]


@contextmanager
def annotation_files(place: File) -> Iterator[_Files]:
    """A way to read each file in a zip, in a folder's `annotations`, or beside a file."""
    store = store_of(place.location)
    if not place.is_folder and place.name.lower().endswith(".zip"):
        try:
            with (
                store.open_file(place, streaming=True) as stream,
                zipfile.ZipFile(stream) as zipped,
            ):
                yield {join(place.location, n): partial(zipped.read, n) for n in zipped.namelist()}
        except _ZIP_ERRORS as error:
            raise VcrayError(f"{place.location} cannot be unzipped: {error}.") from error
        return
    folder = place.location if place.is_folder else place.location.rpartition("/")[0] or "/"
    if place.is_folder and store.stat(inner := join(folder, "annotations")):
        folder = inner
    files = [place] if is_on_web(folder) else store.children(folder)
    yield {file.location: partial(store.read, file) for file in files}


def _load(name: str, files: _Files) -> _Index:
    coco = COCO()
    content = parse_json(files[name](), name, _slim)
    # A bare list is COCO's format for results, in which generated captions come.
    coco.dataset = {"annotations": content} if content and isinstance(content, list) else content
    for number, annotation in enumerate(coco.dataset["annotations"]):
        annotation["id"] = number  # The index needs one, and nothing else does.
    with redirect_stdout(io.StringIO()):
        coco.createIndex()
    images = coco.dataset.get("images", [])
    ids = (image["id"] for image in images)
    return _Index(coco, dict(zip(ids, image_keys(images, name), strict=True)))


def _slim(entry: dict[str, Any]) -> dict[str, Any]:
    """Drop the outlines as they are parsed, for they would take gigabytes. Ids become text."""
    return {
        name: id_text(value) if name in _IDS else value
        for name, value in entry.items()
        if name in _USED
    }
