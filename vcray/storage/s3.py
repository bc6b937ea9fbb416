"""S3 as a `Store`."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow.dataset
from pyarrow import fs

from vcray.errors import StorageError
from vcray.storage.file import File
from vcray.storage.s3_client import request

_STREAMING_BUFFER = 4 << 20


def stat(location: str) -> File | None:
    """Describe what is there, if anything."""
    info = request(location, lambda s3, path: s3.get_file_info(path))
    return None if info.type == fs.FileType.NotFound else _file(info)


def children(folder: str) -> list[File]:
    """The files and folders in a folder, by name."""
    return sorted(_list(folder, recursive=False))


def walk(folder: str) -> Iterator[File]:
    """Every file below a folder."""
    return (file for file in _list(folder, recursive=True) if not file.is_folder)


def read(file: File) -> bytes:
    """The whole file, in one request."""
    return _read_range(file, 0, file.size)


def open_file(file: File, *, streaming: bool) -> BinaryIO:
    """Open to read and seek, by ranged requests."""
    return io.BufferedReader(_Ranges(file), _STREAMING_BUFFER if streaming else 1)


def write(location: str, content: bytes) -> None:
    """Create or replace an object, which S3 shows only once it is whole."""

    def put(s3: fs.S3FileSystem, path: str) -> None:
        with s3.open_output_stream(path, compression=None) as stream:
            stream.write(content)

    try:
        request(location, put)
    except OSError as error:
        raise StorageError(f"Cannot write {location}: {error}") from error


def delete(location: str) -> None:
    """Remove an object, if it is still there."""
    with suppress(FileNotFoundError):
        request(location, lambda s3, path: s3.delete_file(path))


def _list(folder: str, *, recursive: bool) -> Iterator[File]:
    def find(s3: fs.S3FileSystem, path: str) -> Any:
        return s3.get_file_info(fs.FileSelector(path, allow_not_found=True, recursive=recursive))

    infos = request(folder, find)[::-1]
    while infos:  # Let go of each in turn: there may be millions.
        yield _file(infos.pop())


def _file(info: fs.FileInfo) -> File:
    location = f"s3://{info.path}"
    return (
        File(location, info.size, info.mtime_ns) if info.is_file else File(location, is_folder=True)
    )


def _read_range(file: File, start: int, length: int) -> bytes:
    def get(s3: fs.S3FileSystem, path: str) -> bytes:
        # Only a fragment opens with a known size; `open_input_file` would first send a HEAD.
        fragment = pyarrow.dataset.IpcFileFormat().make_fragment(path, s3, file_size=file.size)
        with fragment.open() as stream:
            return bytes(stream.read_at(length, start))

    return request(file.location, get) if length > 0 else b""


class _Ranges(io.RawIOBase):
    def __init__(self, file: File) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._file.size - self._position)
        content = _read_range(self._file, self._position, length)
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
