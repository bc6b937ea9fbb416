"""Files that hold many images. A format is a module with `members` and `reader`."""

import hashlib
import io
import json
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from operator import attrgetter
from typing import BinaryIO, Protocol, cast

from vcray.datasets.images.entry import Entry, Member
from vcray.errors import StorageError
from vcray.storage.file import File
from vcray.storage.stores import store_of

_FORMATS = {"zip": "zips", "tar": "tars", "tar.gz": "tars", "parquet": "parquet"}

Archive = tuple[File, str]
"""A file, and its kind."""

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
    """Lists archives. A tar has no directory and must be read through, so its list is kept.

    `elsewhere` has other machines do that: it gives each tar's `packed_list`, or None.
    """

    def __init__(
        self,
        saved: bytes = b"",
        elsewhere: Callable[[list[Archive]], list[bytes | None]] | None = None,
        opener: Opener = open_archive,
    ) -> None:
        self._elsewhere, self._opener = elsewhere, opener
        self._fetched: dict[str, bytes | None] = {}
        self._saved: zipfile.ZipFile | None = None
        with suppress(Exception):  # If it is damaged, the tars are only listed again.
            self._saved = zipfile.ZipFile(io.BytesIO(saved))
        self._lists: dict[str, bytes] = {}
        self.has_changed = False

    def expect(self, archives: list[Archive]) -> None:
        """Name all that `members` will be asked for, so that new tars can be listed at once."""
        new = [a for a in archives if _FORMATS[a[1]] == "tars" and not self._saved_list(a[0])]
        if new and self._elsewhere:
            keys = (_key(file) for file, _ in new)
            self._fetched = dict(zip(keys, self._elsewhere(new), strict=True))

    def members(self, file: File, kind: str) -> list[Member]:
        """Members in the order they are stored. Damage adds one with no name, which says why."""
        if _FORMATS[kind] != "tars":
            return _list(file, kind, self._opener, streaming=False)
        key, saved = _key(file), self._saved_list(file)
        packed = saved or self._fetched.pop(key, None) or packed_list(file, kind, self._opener)
        members = [Member(*fields) for fields in json.loads(packed)]
        if all(member.key for member in members):
            self._lists[key] = packed
            if not saved:
                self.has_changed = True
        return members

    def to_bytes(self) -> bytes:
        """The lists of the tars that were asked for, to start the next index with."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as saved:
            for key, content in self._lists.items():
                saved.writestr(key, content)
        return buffer.getvalue()

    def _saved_list(self, file: File) -> bytes | None:
        with suppress(Exception):  # It is not there, or is damaged.
            return self._saved.read(_key(file)) if self._saved else None
        return None


def packed_list(file: File, kind: str, opener: Opener = open_archive) -> bytes:
    """Read through a tar, and give its members as the index keeps them."""
    return json.dumps(_list(file, kind, opener, streaming=True)).encode()


def _key(file: File) -> str:
    return hashlib.sha256(repr(file).encode()).hexdigest()


def _list(file: File, kind: str, opener: Opener, *, streaming: bool) -> list[Member]:
    found: dict[str, Member] = {}
    repeats: Counter[str] = Counter()
    try:
        with opener(file, streaming) as archive:
            for member in format_of(kind).members(archive):
                # Of members with one name, the last keeps it, as on unpacking.
                if (earlier := found.get(member.key)) and earlier.offset != member.offset:
                    repeats[member.key] += 1
                    key = f"{member.key}#{repeats[member.key]}"
                    found[key] = earlier._replace(key=key)
                found[member.key] = member
    except StorageError:
        raise
    except Exception as error:  # Each library has its own for a damaged file.
        found[""] = Member("", "", 0, 0, error=f"this {kind} file cannot be listed: {error}")
    members = sorted(found.values(), key=attrgetter("offset"))
    members.sort(key=attrgetter("stream"))
    return members
