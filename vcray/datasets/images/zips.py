"""Zip archives. A member is read by its offset, so a worker never reads the directory."""

import struct
import zipfile
from collections.abc import Callable, Iterator
from typing import BinaryIO

from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.names import kind_of

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # The signature, and the lengths of the name and extras.
_ENCRYPTED, _UTF8 = 0x1, 0x800


def members(archive: BinaryIO) -> Iterator[Member]:
    """The files in the archive."""
    infos = zipfile.ZipFile(archive).infolist()[::-1]
    while infos:
        info = infos.pop()  # Let go of each in turn: there may be millions.
        name = _name(info)
        if not name.endswith("/"):
            yield Member(
                key=name,
                name=name,
                size=info.file_size,
                offset=info.header_offset,
                detail=f"{info.compress_type} {info.compress_size} {info.CRC}",
                checksum=f"crc32:{info.CRC:08x}",
                is_image=kind_of(name) == "image",
                error="it is encrypted" if info.flag_bits & _ENCRYPTED else None,
            )


def reader(archive: BinaryIO) -> Callable[[Entry], bytes]:
    """A function that reads members."""

    def read(entry: Entry) -> bytes:
        archive.seek(entry.offset)
        signature, name, extras = _LOCAL_HEADER.unpack(archive.read(_LOCAL_HEADER.size))
        if signature != b"PK\x03\x04":
            raise zipfile.BadZipFile("the member is not where the archive's directory says")
        archive.read(name + extras)
        info = zipfile.ZipInfo(entry.image)
        info.file_size = entry.size
        info.compress_type, info.compress_size, info.CRC = map(int, entry.detail.split())
        return zipfile.ZipExtFile(archive, "r", info).read(entry.size)

    return read


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename.replace("\\", "/")  # As Windows PowerShell writes it.
    if info.flag_bits & _UTF8 or info.create_system == 0:
        return name
    # macOS and Linux tools write UTF-8 without saying so, and zipfile then takes it for DOS text.
    return name.encode("cp437").decode(errors="surrogateescape")
