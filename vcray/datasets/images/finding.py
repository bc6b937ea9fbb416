"""From the `source` column of the scores table back to the images."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.entry import Entry, escaped, unescaped
from vcray.datasets.images.names import kind_by_suffix
from vcray.storage.file import File
from vcray.storage.stores import store_of
from vcray.system.threads import map_ahead

_THREADS = 8


def by_file(sources: Iterable[str]) -> list[list[str]]:
    """The sources, with those of one archive together."""
    groups = defaultdict(list)
    for source in sources:
        groups[next(_containers(source))[0]].append(source)
    return list(groups.values())


def find_entries(sources: Iterable[str], index: ArchiveIndex) -> dict[str, Entry]:
    """The entry of each source that is still there. An archive is listed once."""
    found = map_ahead(lambda group: find_in_file(group, index), by_file(sources), _THREADS)
    return {entry.source: entry for entries in found for entry in entries}


def find_in_file(sources: list[str], index: ArchiveIndex) -> list[Entry]:
    """The entries of one of the groups that `by_file` gives."""
    wanted: dict[tuple[str, str], set[str]] = defaultdict(set)
    for source in sources:
        for location, kind in _containers(source):
            wanted[location, kind].add(source[len(location) + 2 :])
    entries: list[Entry] = []
    for (location, kind), keys in wanted.items():
        if len(entries) == len(sources) or not (file := _stat(location)):
            continue
        if kind == "image":
            entries.append(Entry.of(file, file.name, kind))
        else:
            members = (m for m in index.members(file, kind) if escaped(m.key) in keys)
            entries += [Entry.of(file, "", kind, member) for member in members]
    return entries


def _containers(source: str) -> Iterator[tuple[str, str]]:
    """The files that may hold a source, with their kinds: a folder's name may end in `.zip!`."""
    for mark in re.finditer("!/", source):
        location = source[: mark.start()]
        if (kind := kind_by_suffix(location)) not in (None, "image"):
            yield location, str(kind)
    yield source, "image"


def _stat(location: str) -> File | None:
    name = unescaped(location)
    file = store_of(name).stat(name) if escaped(name) == location else None
    return file if file and not file.is_folder else None
