"""What a listing says of a file."""

from typing import NamedTuple


class File(NamedTuple):
    """A file or folder at a location: an absolute path, or a URI such as `s3://BUCKET/KEY`."""

    location: str
    size: int = 0
    version: str = ""  # Changes with the content: the modification time in ns, or the ETag.
    is_folder: bool = False

    @property
    def name(self) -> str:
        """The last part of the location."""
        return self.location.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    """The location of `name` in `folder`."""
    return f"{folder.rstrip('/')}/{name}"


def below(folder: str, location: str) -> str:
    """The inverse of `join`."""
    return location[len(folder) :].lstrip("/")
