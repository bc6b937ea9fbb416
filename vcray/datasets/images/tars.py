"""Tar archives, such as WebDataset shards, plain or gzipped."""

import gzip
import tarfile
from collections.abc import Callable, Iterator
from typing import BinaryIO, cast

from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.names import kind_of

KINDS = ("tar", "tar.gz")


def members(archive: BinaryIO) -> Iterator[Member]:
    """The files in the archive. A hard link stands for the file that it points to."""
    content = unzipped(archive)
    with tarfile.open(fileobj=content, mode="r:") as tar:
        files: dict[str, tarfile.TarInfo] = {}
        for info in tar:
            if info.isdir():
                continue
            name = info.name.removeprefix("./")
            data = files[info.name] = files.get(info.linkname, info) if info.islnk() else info
            yield Member(
                key=name,
                name=name,
                size=data.size,
                offset=data.offset_data,
                stream=-1 if content is archive else 0,
                is_image=kind_of(name) == "image",
                error=None if data.isfile() and not data.issparse() else "it is not a plain file",
            )
        # tarfile takes a damaged or missing header for the end.
        content.seek(tar.offset)
        if content.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError(f"it breaks off at byte {tar.offset:,}")


def reader(archive: BinaryIO) -> Callable[[Entry], bytes]:
    """A function that reads members, fastest in order."""
    content = unzipped(archive)

    def read(entry: Entry) -> bytes:
        content.seek(entry.offset)
        if len(data := content.read(entry.size)) < entry.size:
            raise tarfile.ReadError("the tar file breaks off inside it")
        return data

    return read


def unzipped(archive: BinaryIO) -> BinaryIO:
    """The plain tar."""
    is_gzip = archive.read(2) == b"\x1f\x8b"
    archive.seek(0)
    return cast(BinaryIO, gzip.GzipFile(fileobj=archive)) if is_gzip else archive
