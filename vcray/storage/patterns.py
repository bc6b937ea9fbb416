"""Globs, the same on every store: `*`, `?` and `[...]` within a name, and `**` for any depth."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from vcray.storage.file import File, below, join
from vcray.storage.nesting import walk_outside_selections
from vcray.storage.stores import store_of

_MAGIC = re.compile(r"[*?[]")


def expand(pattern: str) -> tuple[str, Iterator[File]]:
    """The folder before the first wildcard, and the files that match or lie in folders that do."""
    store, parts = store_of(pattern), pattern.split("/")
    fixed = 1
    # A name that exists is meant as it is written, brackets and all.
    while fixed < len(parts) and (
        not _MAGIC.search(parts[fixed]) or store.stat("/".join(parts[: fixed + 1]))
    ):
        fixed += 1
    root = "/".join(parts[:fixed]) or "/"
    start = store.stat(root)
    return root, _descend(start, parts[fixed:]) if start else iter(())


def _descend(file: File, parts: Sequence[str]) -> Iterator[File]:
    store, folder = store_of(file.location), file.location
    if not file.is_folder:
        if not parts:
            yield file
    elif not parts or parts[0] == "**":
        for found in walk_outside_selections(folder):
            if not parts or _starts_with(below(folder, found.location).split("/"), parts):
                yield found
    elif not _MAGIC.search(parts[0]):
        if child := store.stat(join(folder, parts[0])):
            yield from _descend(child, parts[1:])
    else:
        for child in store.children(folder):
            if fnmatchcase(child.name, parts[0]):
                yield from _descend(child, parts[1:])


def _starts_with(names: Sequence[str], parts: Sequence[str]) -> bool:
    if not parts or not names:
        return not parts
    if parts[0] == "**":
        return _starts_with(names, parts[1:]) or _starts_with(names[1:], parts)
    return fnmatchcase(names[0], parts[0]) and _starts_with(names[1:], parts[1:])
