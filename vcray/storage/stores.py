"""Which store holds a location, and what every store can do."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import BinaryIO, Protocol

from vcray.errors import RefusedError, UsageError, VcrayError, without_credentials
from vcray.storage import local
from vcray.storage.access import without_access
from vcray.storage.file import File
from vcray.storage.read_only import refuse_output

PathLike = str | os.PathLike[str]

_PROTOCOL = re.compile(r"\w+://")


class Store(Protocol):
    """Trouble with one file is an `OSError`; trouble with the whole store is a `StorageError`."""

    def stat(self, location: str) -> File | None:
        """Describe what is there, if anything."""

    def children(self, folder: str) -> list[File]:
        """The files and folders in a folder, by name."""

    def walk(self, folder: str) -> Iterator[File]:
        """Every file below a folder, once."""

    def read(self, file: File) -> bytes:
        """The whole file."""

    def read_listed(self, file: File) -> bytes:
        """The whole file, or a `ChangedError` if it is no longer of the version that was listed."""

    def open_file(self, file: File, *, streaming: bool) -> BinaryIO:
        """Open to read and seek. `streaming` says that most of what comes next will be read too."""

    def write(self, location: str, content: bytes) -> None:
        """Create or replace a file. A reader finds all of it or none."""

    def copy(self, file: File, location: str) -> None:
        """As `write`, with the content of a file in the same store that will not change."""

    def delete(self, location: str) -> None:
        """Remove a file, if it is still there."""


def is_remote(location: str) -> bool:
    """Whether every machine finds the same thing at this location."""
    return not location.startswith("/") and bool(_PROTOCOL.match(location))


def is_on_web(location: str) -> bool:
    """Whether it is on a web server, which has no folders to list."""
    return location.startswith(("https://", "http://"))


def store_of(location: str) -> Store:
    """The store that holds a location."""
    return _remote_store(location.partition(":")[0]) if is_remote(location) else local


def require_writable(location: str) -> None:
    """Before any request is made there."""
    if is_remote(location) and not location.startswith("s3://"):
        refuse_output(location)


def find(location: str) -> File:
    """An input that has to be there."""
    if place := store_of(location).stat(location):
        return place
    raise VcrayError(f"There is nothing at {location}.")


def find_if_there(location: str) -> File | None:
    """A file that need not exist. Behind a web address, a bucket refuses what it does not have."""
    try:
        return store_of(location).stat(location)
    except RefusedError:
        if is_on_web(location):
            return None
        raise


def read_if_there(location: str) -> bytes | None:
    """A file that need not exist, in one request."""
    try:
        return store_of(location).read(File(location))
    except FileNotFoundError, NotADirectoryError:
        return None


def locate(path: PathLike) -> str:
    """One spelling for each place. A link to a file keeps its own name."""
    text = os.fspath(path)
    if is_on_web(text):
        return without_access(text)
    if re.match(r"s3://[^/]*:.*@", text):  # It would go into the run record, and into every row.
        raise UsageError(
            "An s3:// path cannot hold credentials. "
            "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    if re.match(r"s3://[^/]", text):
        return text.rstrip("/")
    if (protocol := re.match(r"(\w+)://[^/]", text)) and _is_known(protocol[1]):
        if re.search(r"://[^/]*:.*@|\?.*=", text):
            raise UsageError(
                f"A {protocol[1]}:// path cannot hold credentials. Give them in the environment."
            )
        return text.rstrip("/")
    if not text or re.match(r"\w+://|(s3|gs|az|hf|https?):/", text):
        raise UsageError(
            f"{without_credentials(text)!r} is neither a local path nor an address such as "
            "s3://BUCKET/KEY, gs://BUCKET/KEY, hf://datasets/OWNER/NAME or https://HOST/PATH."
        )
    place = Path(os.path.expanduser(text))
    if os.path.isdir(place):
        return os.path.realpath(place)
    return os.path.join(os.path.realpath(place.parent), place.name)


def _is_known(protocol: str) -> bool:
    import fsspec

    return protocol in {*fsspec.available_protocols()} - {"file", "local", "memory"}


@cache
def _remote_store(protocol: str) -> Store:
    """Imported only now, as each is slow to load."""
    if protocol == "s3":
        from vcray.storage import s3

        return s3
    if is_on_web(f"{protocol}://"):
        from vcray.storage.web import WebStore

        return WebStore()
    from vcray.storage.fsspec_store import FsspecStore

    return FsspecStore(protocol)
