"""Flickr8k's and Flickr30k's token files: no header, and `NAME#NUMBER`, a tab and a caption."""

import re

from vcray.datasets.captions.described import Described
from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.keys import Key
from vcray.errors import VcrayError

# Many such files have no numbers.
_LINE = re.compile(r"(?P<image>[^\t]+?)(?:#\d+)? *\t(?P<caption>[^\t]*)\s*")


def is_token_file(start: str) -> bool:
    """By the first line of its text."""
    first = _LINE.fullmatch(next(iter(start.lstrip().splitlines()), ""))
    return first is not None and kind_by_suffix(first["image"]) == "image"


def read_tokens(text: str, location: str) -> list[Described]:
    """Quotes are part of a caption."""
    images: dict[str, Described] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if parts := _LINE.fullmatch(line.lstrip(" ")):
            image = images.setdefault(parts["image"], Described(Key.of(parts["image"], "")))
            image.captions.append(parts["caption"].strip())
        elif line.strip():
            raise VcrayError(
                f"{location}, line {number}: {line[:40]!r} is not an image, a tab and a caption."
            )
    return list(images.values())
