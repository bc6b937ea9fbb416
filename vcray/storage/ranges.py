"""A remote file that can be read and sought, by a request for each stretch of it."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO

from vcray.errors import ChangedError
from vcray.storage.file import File

Fetch = Callable[[int, int], bytes]
"""Gives the bytes from a start up to a stop."""

_SMALL_BUFFER = 64 << 10


def open_ranges(file: File, fetch: Fetch, buffer_size: int | None) -> BinaryIO:
    """Without a size of buffer, little more is fetched than is read."""
    return io.BufferedReader(_Ranges(file.size, fetch), buffer_size or _SMALL_BUFFER)


def changed(file: File) -> ChangedError:
    """The error for a file that is no longer the one that was listed."""
    return ChangedError(f"{file.location} changed while it was being read. Try again.")


class _Ranges(io.RawIOBase):
    def __init__(self, size: int, fetch: Fetch) -> None:
        self._size, self._fetch, self._position = size, fetch, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        stop = min(self._position + len(buffer), self._size)
        if stop <= self._position:
            return 0
        content = self._fetch(self._position, stop)
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
