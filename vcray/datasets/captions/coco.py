"""COCO's annotations: a folder, the zip as it is published, or one captions file."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

from pycocotools.coco import COCO

from vcray.datasets.captions.described import Described
from vcray.datasets.keys import Key
from vcray.datasets.text import parse_json
from vcray.errors import VcrayError
from vcray.storage.file import File, join
from vcray.storage.stores import store_of

_Files = dict[str, Callable[[], bytes]]

_CAPTIONS = re.compile(r"(?:^|/)captions(?:_(?P<part>[a-z]*)(?P<year>\d*))?\.json$")
_IDS = ("id", "image_id", "category_id")
_USED = {*_IDS, "images", "annotations", "categories", "file_name", "caption", "supercategory"}
# zipfile has a `RuntimeError` for a password, and for a method that it lacks, such as Deflate64.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def read_coco(place: File) -> list[Described]:
    """The images of COCO's train and val; val's are for testing. None, if there is no such file."""
    images: dict[str, Described] = {}
    with _files(place) as files:
        for name, is_test in _captions_files(place, files):
            beside = re.sub(r"captions(?=[^/]*$)", "instances", name)
            with expecting(name, "COCO's captions"):
                captions = _load(name, files)
                instances = _load(beside, files) if beside != name and beside in files else COCO()
                _add(images, captions, instances, is_test)
    return list(images.values())


def parts_of(place: File) -> list[str]:
    """The parts that have captions there, such as train2017. That of captions.json is empty."""
    with _files(place) as files:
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


def _text(value: str | None) -> str:
    """JSON can hold half an emoji, as where a caption was cut short. A table cannot."""
    return (value or "").encode(errors="replace").decode()


def _add(images: dict[str, Described], captions: COCO, instances: COCO, is_test: bool) -> None:
    for image_id in dict.fromkeys([*captions.imgs, *captions.imgToAnns]):
        key = Key.of(_text(captions.imgs.get(image_id, {}).get("file_name")), _text(image_id))
        image = images.setdefault(key.image, Described(key))
        image.is_test |= is_test
        image.captions += [_text(row["caption"]).strip() for row in captions.imgToAnns[image_id]]
        for row in instances.imgToAnns[image_id]:
            if domain := instances.cats.get(row.get("category_id"), {}).get("supercategory"):
                image.domains.add(_text(str(domain)))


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
def _files(place: File) -> Iterator[_Files]:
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
    yield {file.location: partial(store.read, file) for file in store.children(folder)}


def _load(name: str, files: _Files) -> COCO:
    coco = COCO()
    coco.dataset = parse_json(files[name](), name, _slim)
    for number, annotation in enumerate(coco.dataset["annotations"]):
        annotation["id"] = number  # The index needs one, and nothing else does.
    with redirect_stdout(io.StringIO()):
        coco.createIndex()
    return coco


def _slim(entry: dict[str, Any]) -> dict[str, Any]:
    """Drop the outlines as they are parsed, for they would take gigabytes. Ids become text."""
    return {
        name: id_text(value) if name in _IDS else value
        for name, value in entry.items()
        if name in _USED
    }
