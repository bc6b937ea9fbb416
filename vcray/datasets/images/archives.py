"""Files that hold many images. A format is a module with `members` and `reader`."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from operator import attrgetter
from typing import BinaryIO, Protocol, cast

from vcray.datasets.images.entry import Entry, Member
from vcray.errors import StorageError
from vcray.storage.file import File
from vcray.storage.stores import store_of
from vcray.storage.tar_lists import TarLists

_FORMATS = {"zip": "zips", "tar": "tars", "tar.gz": "tars", "parquet": "parquet", "arrow": "arrow"}

Opener = Callable[[File, bool], BinaryIO]
"""Opens an archive. The flag says that most of it will be read."""


def open_archive(file: File, streaming: bool) -> BinaryIO:
    """The plain `Opener`."""
    return store_of(file.location).open_file(file, streaming=streaming)


class Format(Protocol):
    """One kind of archive."""

    def members(self, archive: BinaryIO) -> Iterator[Member]:
        """What the archive holds."""

    def reader(self, archive: BinaryIO) -> Callable[[Entry], bytes]:
        """A function that gives a member's bytes. It is called in the order of the archive."""


def format_of(kind: str) -> Format:
    """The format's module, imported only now: Parquet's is slow to load."""
    return cast(Format, import_module(f"{__package__}.{_FORMATS[kind]}"))


class ArchiveIndex:
    """Lists archives. A tar has no directory and must be read through, so a run keeps its list."""

    def __init__(
        self, run: str | None = None, opener: Opener = open_archive, *, saves: bool = False
    ) -> None:
        self._lists, self._opener, self._saves = TarLists(run) if run else None, opener, saves

    def members(self, file: File, kind: str) -> list[Member]:
        """Members in the order they are stored. Damage adds one with no name, which says why."""
        is_tar = _FORMATS[kind] == "tars"
        if is_tar and (saved := self.saved(file)) is not None:
            return saved
        try:
            with self._opener(file, is_tar) as archive:
                members = in_order(members_of(archive, kind), file)
        except OSError as error:
            return [_damage(kind, error)]
        if is_tar:
            self.save(file, members)
        return members

    def saved(self, tar: File) -> list[Member] | None:
        """The list that the run has of this tar, if any."""
        packed = self._lists.read(tar) if self._lists else None
        return None if packed is None else [Member(*fields) for fields in json.loads(packed)]

    def save(self, tar: File, members: list[Member]) -> None:
        """Keep a tar's list, if it is whole."""
        if self._lists and self._saves and all(member.key for member in members):
            self._lists.write(tar, json.dumps(members).encode())


def members_of(archive: BinaryIO, kind: str) -> Iterator[Member]:
    """As they come. Damage ends them with one that has no name."""
    try:
        yield from format_of(kind).members(archive)
    except StorageError:
        raise
    except Exception as error:  # Each library has its own for a damaged file.
        yield _damage(kind, error)


def in_order(members: Iterable[Member], file: File) -> list[Member]:
    """Each with a key of its own. Of members with one name, the last keeps it, as on unpacking."""
    found: dict[str, Member] = {}
    repeats: Counter[str] = Counter()
    for member in members:
        if (earlier := found.get(member.key)) and earlier.offset != member.offset:
            repeats[member.key] += 1
            key = f"{member.key}#{repeats[member.key]}"
            found[key] = earlier._replace(key=key)
        if repeats[member.key] and not member.checksum:
            # A single pass gives this key's row to the first. Another version has it replaced.
            member = member._replace(checksum=f"{file.version}#{repeats[member.key]}")
        found[member.key] = member
    return sorted(found.values(), key=attrgetter("stream", "offset"))


def _damage(kind: str, error: Exception) -> Member:
    return Member("", "", 0, 0, error=f"this {kind} file cannot be listed: {error}")
