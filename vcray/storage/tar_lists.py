"""The lists of a run's tars, which have no directory of their own: a small file for each."""

import hashlib
import io
import zipfile
import zlib
from contextlib import suppress
from functools import cached_property

from vcray.storage.file import File, join
from vcray.storage.stores import read_if_there, store_of

TAR_LISTS = "_archives"
OLD_TAR_LISTS = "_archives.zip"
"""0.1.0 kept all in this one file."""


class TarLists:
    """A list that is damaged, or is of another version of its tar, is as good as none."""

    def __init__(self, run: str) -> None:
        self._run = run

    def read(self, tar: File) -> bytes | None:
        """What was last written for this tar."""
        with suppress(zlib.error):
            content = zlib.decompress(read_if_there(self._location(tar)) or b"")
            if content.startswith(key := _hash(tar).encode()):
                return content[len(key) :]
        old = self._old
        with suppress(Exception):  # zipfile has many for a damaged file.
            return old.read(_hash(tar)) if old else None
        return None

    def write(self, tar: File, members: bytes) -> None:
        """In place of the list of any other version."""
        content = zlib.compress(_hash(tar).encode() + members, 1)
        store_of(self._run).write(self._location(tar), content)

    def _location(self, tar: File) -> str:
        return join(self._run, f"{TAR_LISTS}/{_hash(tar.location)[:32]}")

    @cached_property
    def _old(self) -> zipfile.ZipFile | None:
        content = read_if_there(join(self._run, OLD_TAR_LISTS)) or b""
        with suppress(Exception):
            return zipfile.ZipFile(io.BytesIO(content))
        return None


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
