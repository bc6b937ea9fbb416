"""Captions, from whichever kind of file or folder holds them."""

import json
import re

from vcray.datasets.captions.coco import read_coco
from vcray.datasets.captions.described import Described
from vcray.datasets.captions.flickr import is_token_file, read_tokens
from vcray.datasets.captions.karpathy import read_karpathy
from vcray.datasets.captions.text_files import ARCHIVES, read_text_files
from vcray.datasets.images.names import is_hidden, kind_by_suffix, suffix
from vcray.datasets.keys import KEY_COLUMNS, keys_of
from vcray.datasets.tables import read_table
from vcray.datasets.text import decode
from vcray.errors import VcrayError
from vcray.storage.file import File, below
from vcray.storage.nesting import walk_outside_selections
from vcray.storage.stores import find, store_of

CAPTION_COLUMNS = ("caption", "captions", "text", "txt", "sentences", "comment")
"""The first that a table has counts."""

_METADATA = {"metadata.csv", "metadata.jsonl", "metadata.parquet"}
_TABLES = (".parquet", ".arrow")
_FIELD = re.compile(rf'"(annotations|images|sentences|{"|".join(KEY_COLUMNS)})"\s*:', re.IGNORECASE)


def read_captions(location: str) -> list[Described]:
    """From COCO's, Karpathy's or Flickr's files, a table, or a text file beside each image."""
    place = find(location)
    images = _in_folder(place) if place.is_folder else _in_file(place)
    if not any(any(image.captions) for image in images):
        raise VcrayError(
            f"{location} holds no captions. Name COCO's annotations (with captions_train2017.json),"
            " a table of image and caption, or images that each have a .txt file."
        )
    return images


def _in_file(file: File) -> list[Described]:
    store, location = store_of(file.location), file.location
    if (kind := kind_by_suffix(file.name)) in ARCHIVES:
        return (read_coco(file) if kind == "zip" else []) or read_text_files({"": file})
    if suffix(file.name) == ".json":
        return _in_json(file)
    with store.open_file(file, streaming=False) as stream:
        start = stream.read(64 << 10).decode("utf-8-sig", "replace")
    if is_token_file(start):
        return read_tokens(decode(store.read(file), location), location)
    return _in_table(location)


def _in_json(file: File) -> list[Described]:
    """The names of its fields tell the layouts apart, without the memory that parsing takes."""
    content = store_of(file.location).read(file)
    text = decode(content, file.location, json.detect_encoding(content))
    fields = {found[1].lower() for found in _FIELD.finditer(text)}
    if "annotations" not in fields and {"images", "sentences"} <= fields:
        return read_karpathy(text, file.location)
    del content, text
    is_coco = fields & {"annotations", "images"} or fields <= {"image_id"}
    return read_coco(file) if is_coco else _in_table(file.location)


def _in_folder(folder: File) -> list[Described]:
    if images := read_coco(folder):
        return images
    files = {
        name: file
        for file in walk_outside_selections(folder.location)
        if not is_hidden(name := below(folder.location, file.location))
    }
    if metadata := {name: file for name, file in files.items() if file.name in _METADATA}:
        return [
            image
            for name, file in metadata.items()
            for image in _in_table(file.location, name.removesuffix(file.name))
        ]
    if images := read_text_files(files):
        return images
    # Hugging Face keeps its tables in `data`.
    tables = sorted({name.rpartition("/")[0] for name in files if name.endswith(_TABLES)})
    if tables[:1] in ([""], ["data"]):
        return _in_table(f"{folder.location}/{tables[0]}".removesuffix("/"))
    return []


def _in_table(location: str, folder: str = "") -> list[Described]:
    """The names in it are of images in `folder`."""
    table = read_table(location, [*KEY_COLUMNS, *CAPTION_COLUMNS])
    keys, column = keys_of(table), table.require(*CAPTION_COLUMNS)
    images: dict[str, Described] = {}
    for key, captions in zip(keys, table.lists(column), strict=True):
        if any(captions) and not key.image:
            reason = "has no image. Name one in every row"
            raise table.refusal(column, max(captions), reason)
        if folder and kind_by_suffix(key.image):
            key = key._replace(image=folder + key.image.removeprefix("./"))
        images.setdefault(key.image, Described(key)).captions += captions
    return list(images.values())
