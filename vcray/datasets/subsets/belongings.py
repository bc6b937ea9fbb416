"""What goes with the copy of an image: its other files, and a caption that a table holds for it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.entry import Entry, escaped
from vcray.datasets.images.reading import read_scattered
from vcray.datasets.subsets.companions import companions, stems
from vcray.datasets.subsets.metadata import METADATA, is_metadata, named_files, normal, read_rows
from vcray.datasets.tables.columnar import open_table
from vcray.storage.file import File, join
from vcray.storage.stores import find_if_there, is_on_web, store_of

_CAPTIONS = ("caption", "captions", "text", "txt")


class Belonging(NamedTuple):
    """A file to put beside the copy of the image with this source."""

    source: str
    ending: str
    """What follows the image's name, without its own ending: `.txt`, or `.jpg.json`."""
    content: Entry | bytes


def find_belongings(images: Mapping[Entry, str], index: ArchiveIndex) -> list[Belonging]:
    """Of these images, each with its name in the run. A caption file comes before a table's."""
    archives, loose = defaultdict(list), {}
    for entry, name in images.items():
        if entry.kind == "image":
            loose[entry] = name
        else:
            archives[entry.file, entry.kind].append(entry)
    found = list(_among(list(loose), _files_around(loose)))
    for (file, kind), entries in archives.items():
        if kind in ("parquet", "arrow"):
            found += _captions_in_table(file, kind, entries)
        else:
            members = (Entry.of(file, "", kind, m) for m in index.members(file, kind) if m.key)
            found += _among(entries, {member.source: member for member in members})
    return list({(one.source, one.ending): one for one in reversed(found)}.values())


def _files_around(images: dict[Entry, str]) -> dict[str, Entry]:
    """Those in the images' folders, and the metadata above them, as far up as was scored."""
    folders, above = set[str](), set[str]()
    for entry, name in images.items():
        folders.add(folder := entry.file.location.rpartition("/")[0])
        above.update(folder.rsplit("/", up)[0] for up in range(1, name.count("/") + 1))
    listed = {folder for folder in folders if not is_on_web(folder)}
    files = [file for folder in listed for file in store_of(folder).children(folder or "/")]
    tables = (join(folder, name) for folder in above - listed for name in METADATA)
    files += filter(None, map(find_if_there, tables))
    return {escaped(f.location): Entry.of(f, f.name, "image") for f in files if not f.is_folder}


def _among(images: list[Entry], files: dict[str, Entry]) -> Iterator[Belonging]:
    others, _ = companions(source for source in files if not is_metadata(source))
    for image in images:
        for other in others.get(image.source, ()):
            yield Belonging(image.source, other[len(next(stems(image.source))) :], files[other])

    spelled = {normal(image.source): image.source for image in images}
    for table, content in read_scattered([files[name] for name in files if is_metadata(name)]):
        for row in read_rows(content, table.source) if isinstance(content, bytes) else ():
            for path in named_files(table.source, row.items()):
                if path in spelled and (caption := _caption(row)):
                    yield Belonging(spelled[path], ".txt", caption)


def _captions_in_table(file: File, kind: str, entries: list[Entry]) -> Iterator[Belonging]:
    with open_table(file, kind) as (schema, read):
        if not (names := [name for name in schema.names if name.lower() in _CAPTIONS]):
            return
        rows = read(names)
    for entry in entries:
        number = int(entry.source[len(escaped(file.location)) + 2 :].partition("/")[0])
        if caption := _caption(rows.slice(number, 1).to_pylist()[0]):
            yield Belonging(entry.source, ".txt", caption)


def _caption(row: dict[str, Any]) -> bytes:
    """Several take a line each."""
    value = next((v for title, v in row.items() if title.strip().lower() in _CAPTIONS and v), None)
    texts = value if isinstance(value, list) else [value]
    return "\n".join(text for text in texts if isinstance(text, str)).encode(errors="replace")
