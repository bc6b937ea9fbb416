"""Copies of picked images in a folder, with their scores."""

import os
import re
import time

import pyarrow as pa

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.decoding import format_of
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.reading import Content, read_scattered
from vcray.errors import ImageError, VcrayError
from vcray.pipelines.select.names import ending_of, free_names, has_ending
from vcray.progress import progress
from vcray.storage.dataset import digest
from vcray.storage.export import table_bytes
from vcray.storage.file import join
from vcray.storage.output import open_output
from vcray.storage.record import RECORD, RunRecord
from vcray.storage.stores import is_remote, store_of
from vcray.system.threads import map_ahead

_SCORES = "scores.csv"
_ANY_NAME = re.compile("(?s).*")
_THREADS = 8


def copy_images(
    picked: pa.Table, index: ArchiveIndex, folder: str, record: RunRecord, beside: dict[str, bytes]
) -> pa.Table:
    """Copy byte for byte, add the files `beside`, and return the rows with a first column `file`.

    The folder is new or empty, or else this very selection has begun in it, and now goes on.
    """
    started = time.monotonic()
    record = record.model_copy(update={"digests": {"selection": digest(picked)}})
    earlier, _ = open_output(folder, record.kind, _ANY_NAME)
    if earlier and earlier.digests != record.digests:
        raise VcrayError(f"{folder} holds another selection. Choose an empty folder or a new one.")
    entries = _unchanged_entries(picked, index)
    groups = picked["group"].to_pylist() if "group" in picked.column_names else [""] * len(picked)
    paths = free_names(
        zip(groups, picked["image"].to_pylist(), strict=True), (_SCORES, RECORD, *beside)
    )
    names = {entry.source: path for entry, path in zip(entries, paths, strict=True)}

    def copy(read: tuple[Entry, Content]) -> None:
        entry, content = read
        if isinstance(content, ImageError):
            raise VcrayError(f"{entry.source} is {content}. The same command goes on from here.")
        if not has_ending(names[entry.source]) and (kind := format_of(content)):
            names[entry.source] += ending_of(kind)
        _put(folder, names[entry.source], content)

    record.write(folder)
    with progress(len(entries), "images") as advance:
        for _done in map_ahead(copy, read_scattered(entries), _THREADS, room=_THREADS):
            advance(1)
    table = picked.add_column(0, "file", pa.array(names.values()))
    for name, content in {_SCORES: table_bytes(table, _SCORES), **beside}.items():
        _put(folder, name, content)
    record.finish({"images": len(table)}, {"copy": time.monotonic() - started}).write(folder)
    return table


def _unchanged_entries(picked: pa.Table, index: ArchiveIndex) -> list[Entry]:
    """A copy must be the image that got the score."""
    rows = picked.select(["source", "size", "version"]).to_pylist()
    found = find_entries((row["source"] for row in rows), index)
    problems = [
        f"{row['source']} {'has changed' if entry else 'is gone, or cannot be read'}"
        for row in rows
        if not (entry := found.get(row["source"]))
        or (entry.size, entry.version) != (row["size"], row["version"])
    ]
    if problems:
        raise VcrayError(
            f"{len(problems):,} of the picked images are not as they were scored: {problems[0]}.\n"
            "Nothing was copied. Repeat `vcray score` to bring the run up to date."
        )
    return [found[row["source"]] for row in rows]


def _put(folder: str, name: str, content: bytes) -> None:
    """Write a file, unless just this is there. Anything else in its place or path is the user's."""
    location, store = join(folder, name), store_of(folder)
    if not is_remote(folder) and os.path.realpath(location) != join(os.path.realpath(folder), name):
        raise VcrayError(f"{location} lies behind a link, which vcray does not write through.")
    if not (there := store.stat(location)):
        store.write(location, content)
    elif there.is_folder or there.size != len(content) or store.read(there) != content:
        raise VcrayError(f"{location} is there already, with other content. Move it away.")
