"""The local disk as a `Store`."""

import os
import stat as modes
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from vcray.errors import ChangedError, StorageError
from vcray.storage.file import File

UNFINISHED = "_writing-"


def is_uploaded(location: str) -> bool:
    """Whether this is in the copy of the code that a Ray job starts in, and that Ray removes."""
    return "/runtime_resources/working_dir_files/" in location


def refuse_uploaded(location: str) -> None:
    """A job would succeed, and its results be lost."""
    if is_uploaded(location):
        raise StorageError(
            "In a Ray job, a relative path lies in a temporary copy of the code, so the results "
            "would be lost. Give an absolute path, or s3://."
        )


def stat(location: str) -> File | None:
    """Describe what is there. A broken link is a file that cannot be read; a pipe is nothing."""
    try:
        status = os.stat(location)
    except PermissionError:
        return File(location)  # Reading it will say why, which is better than passing it over.
    except OSError:
        return File(location) if os.path.islink(location) else None
    if modes.S_ISREG(status.st_mode):
        return File(location, status.st_size, str(status.st_mtime_ns))
    return File(location, is_folder=True) if modes.S_ISDIR(status.st_mode) else None


def children(folder: str) -> list[File]:
    """The files and folders in a folder, by name."""
    prefix = os.path.join(folder, "")
    return [file for name in sorted(os.listdir(folder)) if (file := stat(prefix + name))]


def walk(folder: str) -> Iterator[File]:
    """Every file below a folder. Links are followed last, and never into a folder already seen."""
    waiting, seen = deque([folder]), set()
    while waiting:
        folder = waiting.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        folders = []
        for file in children(folder):
            if not file.is_folder:
                yield file
            elif os.path.islink(file.location):
                waiting.append(file.location)
            elif file.name != "lost+found":  # A disk's own, which only root may list.
                folders.append(file.location)
        waiting.extendleft(reversed(folders))


def read(file: File) -> bytes:
    """The whole file."""
    return Path(file.location).read_bytes()


def read_listed(file: File) -> bytes:
    """The whole file, if it is still the one that was listed."""
    content = read(file)
    confirm(file)
    return content


def confirm(file: File) -> None:
    """Call this after reading from a file, to know that the bytes were of the listed version."""
    if stat(file.location) != file:
        raise ChangedError(f"{file.location} changed while it was being read. Try again.")


def open_file(file: File, *, streaming: bool) -> BinaryIO:  # noqa: ARG001
    """Open to read and seek. The system reads ahead by itself."""
    return open(file.location, "rb")


def write(location: str, content: bytes) -> None:
    """Write under another name, then rename."""
    refuse_uploaded(location)
    target = Path(location)
    draft = target.with_name(UNFINISHED + uuid.uuid4().hex)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise StorageError(f"Cannot write to {target.parent}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def copy(file: File, location: str) -> None:
    """As a hard link, where the disk has those."""
    target = Path(location)
    draft = target.with_name(UNFINISHED + uuid.uuid4().hex)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.hardlink_to(file.location)
        draft.replace(target)
    except OSError:
        write(location, read(file))
    finally:
        draft.unlink(missing_ok=True)


def delete(location: str) -> None:
    """Remove a file, if it is still there."""
    Path(location).unlink(missing_ok=True)
