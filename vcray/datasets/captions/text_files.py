"""A .txt file beside each image, in a folder, a zip or WebDataset's shards."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from vcray.datasets.captions.described import Described
from vcray.datasets.images.archives import format_of
from vcray.datasets.images.entry import Entry, escaped
from vcray.datasets.images.names import kind_by_suffix, kind_of, suffix
from vcray.datasets.keys import Key
from vcray.datasets.text import decode
from vcray.errors import VcrayError
from vcray.storage.file import File, join
from vcray.storage.stores import store_of
from vcray.system.threads import map_ahead

ARCHIVES = ("tar", "tar.gz", "zip")
_THREADS = 8


def read_text_files(files: dict[str, File]) -> list[Described]:
    """Of the images among these files and in those that are archives. The keys are their names."""

    def read(pair: tuple[str, File]) -> Described:
        image, file = pair
        return _described(image, store_of(file.location).read(file), file.location)

    archives = [
        (name, file) for name, file in files.items() if kind_by_suffix(file.name) in ARCHIVES
    ]
    in_archives = map_ahead(lambda archive: _in_archive(*archive), archives, _THREADS)
    images = [*map_ahead(read, _pairs(files.items()), _THREADS), *chain.from_iterable(in_archives)]
    texts = (text for image in images for text in image.captions)
    return images if any(map(_has_a_letter, texts)) else []  # Those of YOLO hold boxes.


def _in_archive(name: str, file: File) -> list[Described]:
    kind = str(kind_by_suffix(file.name))
    try:
        with store_of(file.location).open_file(file, streaming=True) as archive:
            pairs = _pairs((member.name, member) for member in format_of(kind).members(archive))
            in_order = sorted(pairs, key=lambda pair: pair[1].offset)
            archive.seek(0)
            read: Callable[[Entry], bytes] = format_of(kind).reader(archive)
            return [
                _described(
                    join(name, image).lstrip("/"),
                    read(Entry.of(file, name, kind, member)),
                    f"{file.location}!/{member.name}",
                )
                for image, member in in_order
            ]
    except VcrayError:
        raise
    except Exception as error:  # Each library has its own for a damaged file.
        raise VcrayError(f"{file.location} cannot be read: {error}.") from error


def _pairs[Item](named: Iterable[tuple[str, Item]]) -> Iterator[tuple[str, Item]]:
    """Each image's name with its text file: a.txt or a.jpg.txt for a.jpg."""
    items = dict(named)
    texts = {name[:-4]: item for name, item in items.items() if suffix(name) == ".txt"}
    for name in items:
        if kind_of(name) == "image":
            stems = (stem for stem in (name, name.rpartition(".")[0]) if stem in texts)
            if (stem := next(stems, None)) is not None:
                yield name, texts[stem]


def _described(image: str, content: bytes, location: str) -> Described:
    """Each line is a caption."""
    lines = [line.strip() for line in decode(content, location).splitlines() if line.strip()]
    return Described(Key.of(escaped(image), ""), lines or [""])


def _has_a_letter(text: str) -> bool:
    return any(map(str.isalpha, text.replace("e-", "")))
