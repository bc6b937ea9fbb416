"""Tar archives, such as WebDataset shards, plain or gzipped."""

import gzip
import tarfile
from collections.abc import Callable, Iterator
from typing import BinaryIO, cast

from vcray.datasets.images.entry import Entry, Member
from vcray.datasets.images.names import kind_of

KINDS = ("tar", "tar.gz")
_MOST_PADDING = 16 << 10


def members(archive: BinaryIO) -> Iterator[Member]:
    """The files in the archive, and in the plain tars in it, as ImageNet has one for each class."""
    content = unzipped(archive)
    like = Member("", "", 0, 0, stream=-1 if content is archive else 0)
    with tarfile.open(fileobj=content, mode="r:") as tar:
        for member in _files(tar, like):
            if kind_of(member.name) == "tar" and not member.error:
                yield from _inner_members(content, member)
            else:
                yield member
        # tarfile takes a damaged or missing header for the end.
        content.seek(tar.offset)
        if content.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError(f"it breaks off at byte {tar.offset:,}")


def _files(tar: tarfile.TarFile, folder: Member) -> Iterator[Member]:
    """A hard link stands for the file that it points to."""
    files: dict[str, tarfile.TarInfo] = {}
    for info in tar:
        if info.isdir():
            continue
        name = (folder.name and f"{folder.name}/") + info.name.removeprefix("./")
        data = files[info.name] = files.get(info.linkname, info) if info.islnk() else info
        yield folder._replace(
            key=name,
            name=name,
            size=data.size,
            offset=data.offset_data,
            is_image=kind_of(name) == "image",
            error=None if data.isfile() and not data.issparse() else "it is not a plain file",
        )


def _inner_members(content: BinaryIO, inner: Member) -> Iterator[Member]:
    """Their offsets count from the start of the outer tar. Damage gives the inner one a row."""
    end = inner.offset + inner.size
    try:
        content.seek(inner.offset)
        with tarfile.open(fileobj=content, mode="r:") as tar:
            for member in _files(tar, inner):
                if member.offset + member.size > end:
                    raise tarfile.ReadError(f"it breaks off in {member.name}")
                yield member
            # tarfile has read one block there. To go back would unzip all from the start again.
            rest = end - content.seek(tar.offset + tarfile.BLOCKSIZE)
            if rest < 0 or any(content.read(min(rest, _MOST_PADDING))):
                raise tarfile.ReadError(f"it breaks off at byte {tar.offset - inner.offset:,}")
    except tarfile.TarError as error:
        yield inner._replace(is_image=True, error=f"this tar file cannot be listed: {error}")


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
