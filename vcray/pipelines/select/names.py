"""Names for copies: inside their folder on any system, and each its own whatever the case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import chain, count

from vcray.datasets.images.decoding import FORMATS
from vcray.datasets.images.names import kind_by_suffix, suffix
from vcray.datasets.subsets.companions import stems

_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\]|^\.")
_MOST_BYTES, _MOST_FOLDERS = 200, 12


def has_ending(name: str) -> bool:
    """Whether a name says that it is an image. A table's row often has only its number."""
    return kind_by_suffix(name) == "image"


def ending_of(image_format: str) -> str:
    """The ending for one of Pillow's formats."""
    usual = {"JPEG": "jpg", "MPO": "jpg", "JPEG2000": "jp2"}
    return "." + usual.get(image_format, image_format.lower())


def free_names(wishes: Iterable[tuple[str, str]], reserved: Iterable[str]) -> list[str]:
    """A path for each (subfolder, image). The second `a.jpg` is `a~2.jpg`.

    A path without an image's ending stays free with any of them.
    """
    paths = [_within(subfolder, image) for subfolder, image in wishes]
    taken = set(map(_key, reserved))
    for parts in paths:
        if len(parts) > 1 and _key(parts[0]) in taken:
            parts[0] += "~"
    taken |= {_key("/".join(parts[:end])) for parts in paths for end in range(1, len(parts))}
    names, uses = [], Counter[str]()
    for path in map("/".join, paths):
        ending = path[-len(suffix(path)) :] if has_ending(path) else ""
        later = [""] if ending else ["", *map(ending_of, FORMATS)]
        name = path
        while any(_key(name + end) in taken for end in later):
            uses[_key(path)] += 1
            name = f"{path.removesuffix(ending)}~{uses[_key(path)] + 1}{ending}"
        taken.update(_key(name + end) for end in later)
        names.append(name)
    return names


def names_beside[Item](
    wishes: Iterable[tuple[str, str, Item]], reserved: Iterable[str]
) -> dict[str, Item]:
    """A path for each (image's path, ending, file): `a.txt`, or `a.png.txt` if that is taken."""
    taken: dict[str, Item | None] = dict.fromkeys(map(_key, reserved))
    names = {}
    for image, ending, item in wishes:
        numbered = (f"{image}~{number}" for number in count(2))
        starts = chain([next(stems(image), image), image], numbered)
        paths = (f"{start}.{_UNSAFE.sub('_', ending[1:])}" for start in starts)
        names[next(path for path in paths if taken.setdefault(_key(path), item) == item)] = item
    return names


def _within(subfolder: str, image: str) -> list[str]:
    """The subfolder is one level, and is not repeated where the image's name begins with it."""
    if not subfolder:
        return _parts(image)
    return [*_parts(subfolder.replace("/", "_")), *_parts(image.removeprefix(f"{subfolder}/"))]


def _parts(image: str) -> list[str]:
    parts = [_UNSAFE.sub("_", part) for part in image.split("/") if part not in ("", ".", "..")]
    ends = (part.encode()[-_MOST_BYTES:].decode(errors="ignore") for part in parts)
    return list(ends)[-_MOST_FOLDERS:] or ["image"]


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
