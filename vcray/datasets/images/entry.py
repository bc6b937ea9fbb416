"""Where an image is."""

import hashlib
import os
import re
from typing import NamedTuple

from vcray.datasets.images.names import as_text
from vcray.storage.file import File

MAX_FILE_BYTES = 2 << 30

_ESCAPE = re.compile(r"\\(x(?:5c|[89a-f][0-9a-f]))")


def escaped(name: str) -> str:
    """As text that no other name has: a backslash that would read as an escape is escaped too."""
    return as_text(_ESCAPE.sub(r"\\x5c\1", name) if "\\" in name else name)


def unescaped(text: str) -> str:
    """The inverse."""
    latin = text.encode().decode("latin-1")  # A character for each byte.
    return os.fsdecode(
        _ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)), latin).encode("latin-1")
    )


def digest_of(content: bytes) -> str:
    """The column `digest` of an image with these bytes."""
    return hashlib.sha256(content).hexdigest()


class Member(NamedTuple):
    """A file or row in an archive, as the archive's format describes it."""

    key: str  # Unique in the archive.
    name: str
    size: int
    offset: int  # This and `detail` are whatever the format needs to read the member.
    detail: str = ""
    checksum: str = ""
    stream: int = -1  # Members of one stream can only be read by reading through those before.
    is_image: bool = True
    error: str | None = None


class Entry(NamedTuple):
    """An image's identity, and all that a worker needs to read it."""

    source: str
    image: str
    size: int
    version: str  # Changes when the image does.
    kind: str  # "image" for a file of its own, or else the kind of archive.
    # The file or archive to open. Path and version are empty where they would repeat the above.
    path: bytes  # A name on disk need not be text.
    file_size: int
    file_version: str
    offset: int = 0
    detail: str = ""
    stream: int = -1
    error: str | None = None  # Why it is already known to be unreadable.

    @classmethod
    def of(cls, file: File, name: str, kind: str, member: Member | None = None) -> "Entry":
        """The entry of a file that is called `name` below its input, or of a member of it."""
        member = member or Member("", "", file.size, 0)
        source = escaped(f"{file.location}!/{member.key}" if member.key else file.location)
        return cls(
            source=source,
            image=escaped("/".join(filter(None, (name, member.name))) or file.name),
            size=member.size,
            version=member.checksum or file.version,
            kind=kind,
            path=b"" if source == file.location else os.fsencode(file.location),
            file_size=file.size,
            file_version=file.version if member.checksum else "",
            offset=member.offset,
            detail=member.detail,
            stream=member.stream,
            error=member.error and as_text(member.error),
        )

    @property
    def file(self) -> File:
        """The file to open."""
        location = os.fsdecode(self.path) or self.source
        return File(location, self.file_size, self.file_version or self.version)
