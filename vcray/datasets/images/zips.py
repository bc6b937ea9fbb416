"""Zip archives. A member is read by its offset, so a worker never reads the directory."""

import re
import struct
import zipfile
from collections.abc import Callable, Iterator
from typing import BinaryIO

from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.names import kind_of

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # The signature, and the lengths of the name and extras.
_ENCRYPTED, _UTF8 = 0x1, 0x800
_METHODS = {
    zipfile.ZIP_STORED,
    zipfile.ZIP_DEFLATED,
    zipfile.ZIP_BZIP2,
    zipfile.ZIP_LZMA,
    zipfile.ZIP_ZSTANDARD,
}
_OTHER_METHODS = {9: "Deflate64", 95: "XZ", 98: "PPMd"}
# In Shift JIS, GBK and Big5, the second byte of a character can be that of a backslash.
_BACKSLASH_BY_ITSELF = re.compile(r"(?<![^\x00-\x7f])\\")


def members(archive: BinaryIO) -> Iterator[Member]:
    """The files in the archive."""
    infos = zipfile.ZipFile(archive).infolist()[::-1]
    while infos:
        info = infos.pop()  # Let go of each in turn: there may be millions.
        stored = _name(info)
        key = stored.replace("\\", "/")  # As Windows PowerShell writes it.
        name = key if key == stored or _is_utf8(info) else _BACKSLASH_BY_ITSELF.sub("/", stored)
        if not name.endswith("/"):
            yield Member(
                key=key,
                name=name,
                size=info.file_size,
                offset=info.header_offset,
                detail=f"{info.compress_type} {info.compress_size} {info.CRC}",
                checksum=f"crc32:{info.CRC:08x}",
                is_image=kind_of(name) == "image",
                error=_obstacle(info),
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


def _obstacle(info: zipfile.ZipInfo) -> str | None:
    if info.flag_bits & _ENCRYPTED:
        return "it is encrypted"
    if info.compress_type in _METHODS:
        return None
    method = _OTHER_METHODS.get(info.compress_type, f"method {info.compress_type}")
    return f"it is compressed with {method}. Unpack the zip, and score its folder"


def _is_utf8(info: zipfile.ZipInfo) -> bool:
    if info.flag_bits & _UTF8:
        return True
    stored = info.orig_filename.encode("cp437")
    return stored.decode(errors="ignore").encode() == stored


def _name(info: zipfile.ZipInfo) -> str:
    if info.flag_bits & _UTF8 or info.create_system == 0:
        return info.filename
    # macOS and Linux tools write UTF-8 without saying so, and zipfile then takes it for DOS text.
    return info.filename.encode("cp437").decode(errors="surrogateescape")
