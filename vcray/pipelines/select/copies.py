"""Copies of picked images in a folder, with their scores."""

import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import pyarrow as pa

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.decoding import format_of
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.reading import Content, read_scattered
from vcray.datasets.subsets.belongings import Belonging, find_belongings
from vcray.errors import ImageError, VcrayError
from vcray.pipelines.select.folder import SCORES, check_output, put
from vcray.pipelines.select.names import ending_of, free_names, has_ending, names_beside
from vcray.pipelines.select.unchanged import unchanged_entries
from vcray.progress import progress
from vcray.storage.dataset import digest
from vcray.storage.export import table_bytes
from vcray.storage.record import RECORD, RunRecord
from vcray.system.threads import map_ahead

_THREADS = 8


def copy_images(
    picked: pa.Table, index: ArchiveIndex, folder: str, record: RunRecord, beside: dict[str, bytes]
) -> pa.Table:
    """Copy byte for byte, add the files `beside`, and give the rows a first column `file`."""
    started = time.monotonic()
    record = record.model_copy(update={"digests": {"selection": digest(picked)}})
    check_output(folder, record)
    entries = unchanged_entries(picked, index)
    groups = picked["group"].to_pylist() if "group" in picked.column_names else [""] * len(picked)
    images, reserved = picked["image"].to_pylist(), (SCORES, RECORD, *beside)
    paths = free_names(zip(groups, images, strict=True), reserved)
    names = {entry.source: path for entry, path in zip(entries, paths, strict=True)}
    belongings = find_belongings(dict(zip(entries, images, strict=True)), index)

    def copy(read: tuple[Entry, Content]) -> None:
        entry, content = read[0], _readable(*read)
        if not has_ending(names[entry.source]) and (kind := format_of(content)):
            names[entry.source] += ending_of(kind)
        put(folder, names[entry.source], content)

    record.write(folder)
    with progress(len(entries), "images") as advance:
        for _done in map_ahead(copy, read_scattered(entries), _THREADS, room=_THREADS):
            advance(1)
    _copy_belongings(belongings, names, reserved, folder)
    table = picked.add_column(0, "file", pa.array(names.values()))
    for name, content in {SCORES: table_bytes(table, SCORES), **beside}.items():
        put(folder, name, content)
    record.finish({"images": len(table)}, {"copy": time.monotonic() - started}).write(folder)
    return table


def _copy_belongings(
    belongings: list[Belonging], images: dict[str, str], reserved: Iterable[str], folder: str
) -> None:
    wishes = [(images[source], ending, content) for source, ending, content in belongings]
    names = defaultdict(list)
    for name, content in names_beside(wishes, [*reserved, *images.values()]).items():
        names[content].append(name)
    files = read_scattered([content for content in names if isinstance(content, Entry)])
    texts = ((content, content) for content in names if isinstance(content, bytes))
    read = chain[tuple[Entry | bytes, bytes]](((f, _readable(f, c)) for f, c in files), texts)
    copies = ((name, content) for wanted, content in read for name in names[wanted])
    list(map_ahead(lambda copy: put(folder, *copy), copies, _THREADS, room=_THREADS))


def _readable(entry: Entry, content: Content) -> bytes:
    if isinstance(content, ImageError):
        raise VcrayError(f"{entry.source} is {content}. The same command goes on from here.")
    return content
