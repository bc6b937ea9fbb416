"""Patterns, the same on every store.

Globs have `*`, `?` and `[...]` within a name, and `**` for any depth. Braces, as in WebDataset's
`{00000..00999}` and `{train,val}`, stand for names that must all be there.
"""

import math
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import chain, islice

from braceexpand import UnbalancedBracesError, braceexpand

from vcray.errors import UsageError, VcrayError
from vcray.storage.file import File, below, join
from vcray.storage.nesting import walk_outside_selections
from vcray.storage.stores import is_on_web, is_remote, store_of
from vcray.system.threads import map_ahead

_MAGIC, _BRACES = re.compile(r"[*?[]"), re.compile(r"\{[^{}]*(,|\.\.)[^{}]*\}")
_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")
_MOST_NAMES, _THREADS = 1_000_000, 16


def expand(pattern: str) -> tuple[str, Iterator[File]]:
    """The folder before the first wildcard, and the files that match or lie in folders that do."""
    if _BRACES.search(pattern) and not store_of(pattern).stat(pattern):
        return _expand_braces(pattern)
    return _expand_glob(pattern)


def _expand_braces(pattern: str) -> tuple[str, Iterator[File]]:
    names, root = _names(pattern), re.split(r"[{*?[]", pattern)[0].rpartition("/")[0] or "/"
    if root.endswith(":/"):
        raise UsageError(f"{pattern} names several hosts or buckets. Give each as an input.")
    store, listed = store_of(root), {}
    are_in_root = all(name.rpartition("/")[0] == root for name in names)
    if are_in_root and is_remote(root) and not is_on_web(root) and store.stat(root):
        listed = {file.location: file for file in store.children(root)}  # Few requests for all.

    def start(name: str) -> Iterator[File]:
        if file := listed.get(name) or store.stat(name):
            return _descend(file, [])
        if _MAGIC.search(name):
            return _expand_glob(name)[1]
        raise VcrayError(f"Nothing is at {name}, which {File(pattern).name} names. Check the path.")

    return root, chain.from_iterable(map_ahead(start, names, _THREADS))


def _names(pattern: str) -> list[str]:
    """They are counted first, as `braceexpand` holds each range in memory."""
    counts = [
        abs(int(ends[1]) - int(ends[2])) + 1 if (ends := _RANGE.match(inside)) else 1
        for inside in pattern.split("{")
    ]
    try:
        if math.prod(counts) <= _MOST_NAMES:
            names = list(islice(braceexpand(pattern, escape=False), _MOST_NAMES + 1))
            if len(names) <= _MOST_NAMES:
                return list(dict.fromkeys(names))
    except UnbalancedBracesError:
        raise UsageError(f"The braces in {pattern} are not in pairs.") from None
    raise UsageError(f"{pattern} stands for more than {_MOST_NAMES:,} names. Name their folder.")


def _expand_glob(pattern: str) -> tuple[str, Iterator[File]]:
    store, parts = store_of(pattern), pattern.split("/")
    if is_on_web(pattern) and "*" in pattern:
        return pattern, store.walk(pattern)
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
