"""A tar's files as they are stored, headers and all, to be put into another tar.

`tarfile` parses every field of every header, which takes longer than copying the images. A copy
needs only the name and the size.
"""

import os
import re
import tarfile
from collections.abc import Iterator
from typing import BinaryIO

_BLOCK = tarfile.BLOCKSIZE
END = bytes(2 * _BLOCK)
_ABOUT_THE_NEXT = {b"x", b"X", b"L", b"K"}  # Headers for what a field cannot hold.
_WITHOUT_DATA = {b"1", b"2", b"3", b"4", b"5", b"6"}
_PAX_RECORD = re.compile(rb"(\d+) ([^=]+)=")
_MOST_HEADER_BYTES = 1 << 20


class TarBlocks:
    """Iterate for the names of the files, and call `stored` for those that are wanted."""

    def __init__(self, content: BinaryIO) -> None:
        self._content = content
        self._extents: dict[str, tuple[int, int]] = {}
        self._headers, self._name, self._link = b"", "", ""

    def __iter__(self) -> Iterator[str]:
        """Raises `tarfile.ReadError` at damage."""
        while fields := self._read_headers():
            kind, self._name, link, size = fields
            start = self._content.tell()
            self._link = link if kind == b"1" else ""
            self._extents[self._name] = self._extents.get(self._link, (start, size))
            if kind not in (b"5", b"g") and not self._name.endswith("/"):
                yield self._name
            self._content.seek(start + _padded(size))

    def stored(self) -> bytes:
        """The current file. A hard link becomes a plain file, as its target may be left behind."""
        if self._link:
            return blocks_of(self._name, self.data())
        return self._headers + self._read(_padded(self._extents[self._name][1]))

    def data(self) -> bytes:
        """Instead: the current file's content alone."""
        start, size = self._extents[self._name]
        self._content.seek(start)
        return self._read(size)

    def _read_headers(self) -> tuple[bytes, str, str, int] | None:
        """The next member's type, name, target and size."""
        self._headers, longer = b"", dict[bytes, bytes]()
        while (header := self._read(_BLOCK)) != END[:_BLOCK]:
            self._headers += header
            kind, size = header[156:157], _number(header[124:136])
            if _number(header[148:156]) != sum(header) - sum(header[148:156]) + 8 * ord(" "):
                raise tarfile.ReadError("a header has a wrong checksum")
            if kind not in _ABOUT_THE_NEXT:
                name, folder = _text(header[:100]), _text(header[345:500])
                if folder and header[257:263] == b"ustar\0":
                    name = folder + b"/" + name
                name, link = longer.get(b"path", name), longer.get(b"linkpath", header[157:257])
                size = int(longer[b"size"]) if longer.get(b"size", b"").isdigit() else size
                size *= kind not in _WITHOUT_DATA
                return kind, os.fsdecode(name), os.fsdecode(_text(link)), size
            if len(self._headers) + size > _MOST_HEADER_BYTES:
                raise tarfile.ReadError("a header is too long")
            self._headers += (data := self._read(_padded(size)))
            if kind in b"xX":
                longer.update(_pax_records(data))
            else:
                longer[b"path" if kind == b"L" else b"linkpath"] = _text(data)
        return None

    def _read(self, size: int) -> bytes:
        if len(data := self._content.read(size)) < size:
            raise tarfile.ReadError("it breaks off")
        return data


def blocks_of(name: str, content: bytes) -> bytes:
    """A new file, as a tar stores it."""
    info = tarfile.TarInfo(name)
    info.size = len(content)
    return info.tobuf() + content.ljust(_padded(len(content)), b"\0")


def _padded(size: int) -> int:
    return size + -size % _BLOCK


def _text(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _number(field: bytes) -> int:
    """In octal, or after a mark in binary."""
    if field[0] == 0x80:
        return int.from_bytes(field[1:])
    if (digits := _text(field).strip()).strip(b"01234567"):
        raise tarfile.ReadError("a header is not valid")
    return int(digits or b"0", 8)


def _pax_records(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while (record := _PAX_RECORD.match(data, start)) and (length := int(record[1][:9])):
        start += length
        yield record[2], data[record.end() : start - 1]
