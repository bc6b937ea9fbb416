"""A file too large to hold, written piece by piece, that a later process can go on with.

Until it is whole it goes by a name that starts with `_`, and holds the version of its source:
pieces of two versions are never joined.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Protocol

from vcray.errors import StorageError
from vcray.storage.file import File, join
from vcray.storage.local import refuse_uploaded
from vcray.storage.stores import is_remote, store_of

PIECE = 8 << 20
"""The length of every piece but the last. S3 takes 10,000 parts, each of 5 MiB or more."""


class Draft(Protocol):
    """The start of a file."""

    @property
    def size(self) -> int:
        """How many bytes are stored."""

    def add(self, piece: bytes) -> None:
        """Store the next piece."""


@contextmanager
def open_draft(location: str, version: str) -> Iterator[Draft]:
    """Go on with this version's draft, or begin one. When the block ends, it becomes the file."""
    folder, _, name = location.rpartition("/")
    prefix = f"_copying-{name}-"
    draft = join(folder, prefix + hashlib.sha256(version.encode()).hexdigest()[:16])
    store, kind = store_of(location), _Upload if is_remote(location) else _LocalDraft
    for file in store.children(folder) if store.stat(folder) else []:
        if file.name.startswith(prefix) and file.location != draft:
            kind.discard(file, location)
    with kind.opened(draft, location) as opened:
        yield opened


class _LocalDraft:
    """Two processes may share one: they write the same bytes at the same places, with no gap."""

    def __init__(self, descriptor: int, location: str) -> None:
        self._descriptor, self._location = descriptor, location
        self.size = os.fstat(descriptor).st_size // PIECE * PIECE

    def add(self, piece: bytes) -> None:
        with _writing(self._location):
            while piece:
                written = os.pwrite(self._descriptor, piece, self.size)
                self.size, piece = self.size + written, piece[written:]
            os.fsync(self._descriptor)

    @classmethod
    @contextmanager
    def opened(cls, draft: str, location: str) -> Iterator[Draft]:
        refuse_uploaded(location)
        with _writing(location):
            Path(draft).parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            yield cls(descriptor, location)
            with _writing(location):
                if os.path.exists(draft) and os.path.samestat(os.stat(draft), os.fstat(descriptor)):
                    os.replace(draft, location)  # Unless the other process was first.
        finally:
            os.close(descriptor)

    @staticmethod
    def discard(draft: File, _location: str) -> None:
        Path(draft.location).unlink(missing_ok=True)


@contextmanager
def _writing(location: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise StorageError(
            f"The draft of {location} is gone: another copy may have finished it. "
            "Run the same command again."
        ) from error
    except OSError as error:
        raise StorageError(f"Cannot write {location}: {error.strerror or error}") from error


class _Upload:
    """A multipart upload. The draft is a small object that holds its id."""

    def __init__(self, location: str, upload: str) -> None:
        self._location, self._upload = location, upload
        self._parts: list[dict[str, Any]] = []

    @property
    def size(self) -> int:
        return sum(part["Size"] for part in self._parts)

    def add(self, piece: bytes) -> None:
        number = len(self._parts) + 1
        with _writing(self._location):
            answer = self._call("upload_part", PartNumber=number, Body=piece)
        self._parts.append({"PartNumber": number, "ETag": answer["ETag"], "Size": len(piece)})

    @classmethod
    @contextmanager
    def opened(cls, draft: str, location: str) -> Iterator[Draft]:
        with _writing(location):
            upload = cls._resumed(draft, location) or cls._begun(draft, location)
        yield upload
        parts = [{key: part[key] for key in ("PartNumber", "ETag")} for part in upload._parts]
        with _writing(location):
            upload._call("complete_multipart_upload", MultipartUpload={"Parts": parts})
        store_of(draft).delete(draft)

    @classmethod
    def discard(cls, draft: File, location: str) -> None:
        store = store_of(location)
        with suppress(FileNotFoundError):
            cls(location, store.read(draft).decode())._call("abort_multipart_upload")
        store.delete(draft.location)

    @classmethod
    def _begun(cls, draft: str, location: str) -> "_Upload":
        upload = _request(location, "create_multipart_upload")["UploadId"]
        store_of(draft).write(draft, upload.encode())
        return cls(location, upload)

    @classmethod
    def _resumed(cls, draft: str, location: str) -> "_Upload | None":
        """Nothing, if there is no draft or the bucket holds no part of it."""
        try:
            upload = cls(location, store_of(draft).read(File(draft)).decode())
            stored = {part["PartNumber"]: part for part in upload._stored_parts()}
        except FileNotFoundError:
            return None
        upload._parts = [stored[number] for number in takewhile(stored.__contains__, count(1))]
        if not upload._parts:  # Some servers list a dropped upload as one without parts.
            cls.discard(File(draft), location)
        return upload if upload._parts else None

    def _stored_parts(self) -> Iterator[dict[str, Any]]:
        page: Any = {"IsTruncated": True, "NextPartNumberMarker": 0}
        while page.get("IsTruncated"):
            page = self._call("list_parts", PartNumberMarker=page["NextPartNumberMarker"])
            yield from page.get("Parts", ())

    def _call(self, operation: str, **options: Any) -> Any:
        return _request(self._location, operation, UploadId=self._upload, **options)


def _request(location: str, operation: str, **options: Any) -> Any:
    from vcray.storage.s3_client import request

    return request(
        location, lambda s3, bucket, key: getattr(s3, operation)(Bucket=bucket, Key=key, **options)
    )
