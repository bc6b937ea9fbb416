"""Files that are too large to hold in memory, written from start to end."""

import io
import os
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from vcray.errors import StorageError
from vcray.storage.local import UNFINISHED, refuse_uploaded
from vcray.storage.stores import is_remote

_BUFFER_BYTES = 1 << 20
_PART_BYTES = 8 << 20


def new_file(location: str) -> AbstractContextManager[BinaryIO]:
    """Create or replace a file. It appears, whole, only if the block ends without an error."""
    return _on_s3(location) if is_remote(location) else _on_disk(location)


@contextmanager
def _on_disk(location: str) -> Iterator[BinaryIO]:
    refuse_uploaded(location)
    target = Path(location)
    draft = target.with_name(UNFINISHED + uuid.uuid4().hex)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb", _BUFFER_BYTES) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise StorageError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _on_s3(location: str) -> Iterator[BinaryIO]:
    upload = _Upload(location)
    try:
        yield cast(BinaryIO, upload)
        upload.finish()
    except BaseException:
        with suppress(StorageError):
            upload.abandon()
        raise


class _Upload(io.RawIOBase):
    """One request for a small file, and S3's multipart upload for a large one."""

    def __init__(self, location: str) -> None:
        self._location, self._position = location, 0
        self._waiting = bytearray()
        self._id: dict[str, str] = {}
        self._parts: list[dict[str, Any]] = []

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, content: Any) -> int:
        self._waiting += content
        self._position += len(content)
        # S3 takes 10,000 parts, so they grow with the file.
        if len(self._waiting) >= max(_PART_BYTES, self._position // 500):
            self._send_part()
        return len(content)

    def finish(self) -> None:
        if not self._id:
            self._ask("put_object", Body=bytes(self._waiting))
            return
        if self._waiting:
            self._send_part()
        self._ask("complete_multipart_upload", MultipartUpload={"Parts": self._parts})

    def abandon(self) -> None:
        if self._id:
            self._ask("abort_multipart_upload")

    def _send_part(self) -> None:
        self._id = self._id or {"UploadId": self._ask("create_multipart_upload")["UploadId"]}
        number = {"PartNumber": len(self._parts) + 1}
        answer = self._ask("upload_part", Body=bytes(self._waiting), **number)
        self._parts.append(number | {"ETag": answer["ETag"]})
        self._waiting.clear()

    def _ask(self, action: str, **options: Any) -> Any:
        from vcray.storage.s3_client import request

        def call(s3: Any, bucket: str, key: str) -> Any:
            return getattr(s3, action)(Bucket=bucket, Key=key, **self._id, **options)

        try:
            return request(self._location, call)
        except OSError as error:
            raise StorageError(f"Cannot write. {error}") from error
