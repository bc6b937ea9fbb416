"""S3 as a `Store`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from vcray.errors import StorageError
from vcray.storage.file import File, join
from vcray.storage.ranges import changed, open_ranges
from vcray.storage.s3_client import request
from vcray.storage.s3_listing import Page, in_parallel, in_sequence

_STREAMING_BUFFER = 4 << 20


def stat(location: str) -> File | None:
    """Describe the object that is there, or else the folder, if any key starts with it."""
    if location.count("/") > 2:
        try:
            head = request(
                location,
                lambda s3, bucket, key: s3.head_object(Bucket=bucket, Key=key),
                only_reads=True,
            )
            return File(location, head["ContentLength"], head["ETag"].strip('"'))
        except OSError:  # The answer to HEAD gives no reason, but that to a listing does.
            pass
    page = _page(location, {"MaxKeys": 1})
    return File(location, is_folder=True) if page.get("Contents") else None


def children(folder: str) -> list[File]:
    """The files and folders in a folder, by name."""
    return sorted(_files(folder, in_sequence(partial(_items, folder, {"Delimiter": "/"}))))


def walk(folder: str) -> Iterator[File]:
    """Every file below a folder."""
    prefix = join(folder, "").split("/", 3)[3]
    return _files(folder, in_parallel(partial(_items, folder, {}), prefix))


def read(file: File) -> bytes:
    """The whole file, in one request."""
    return _get(file.location, {})


def read_listed(file: File) -> bytes:
    """The whole file, if it is still the one that was listed."""
    return _get(file.location, {}, file.version)


def open_file(file: File, *, streaming: bool) -> BinaryIO:
    """Open to read and seek, by ranged requests."""

    def fetch(start: int, stop: int) -> bytes:
        return _get(file.location, {"Range": f"bytes={start}-{stop - 1}"}, file.version)

    return open_ranges(file, fetch, _STREAMING_BUFFER if streaming else None)


def write(location: str, content: bytes) -> None:
    """Create or replace an object, which S3 shows only once it is whole."""
    try:
        request(
            location, lambda s3, bucket, key: s3.put_object(Bucket=bucket, Key=key, Body=content)
        )
    except OSError as error:
        raise StorageError(f"Cannot write. {error}") from error


def copy(file: File, location: str) -> None:
    """Within S3, so the content does not pass through this machine."""
    source = dict(zip(("Bucket", "Key"), file.location.split("/", 3)[2:], strict=True))
    request(
        location, lambda s3, bucket, key: s3.copy_object(Bucket=bucket, Key=key, CopySource=source)
    )


def delete(location: str) -> None:
    """Remove an object, if it is still there."""
    request(location, lambda s3, bucket, key: s3.delete_object(Bucket=bucket, Key=key))


def _page(folder: str, options: dict[str, Any]) -> Any:
    def fetch(s3: Any, bucket: str, key: str) -> Any:
        return s3.list_objects_v2(Bucket=bucket, Prefix=key and f"{key}/", **options)

    return request(folder, fetch, only_reads=True)


def _items(folder: str, *options: dict[str, Any]) -> Page:
    """Each is a key, a size, a version, and whether it is a folder."""
    page = _page(folder, {name: value for some in options for name, value in some.items()})
    items = [(i["Key"], i["Size"], i["ETag"].strip('"'), False) for i in page.get("Contents", ())]
    items += [(item["Prefix"][:-1], 0, "", True) for item in page.get("CommonPrefixes", ())]
    return Page(items, page["NextContinuationToken"] if page["IsTruncated"] else None)


def _files(folder: str, items: Iterator[Any]) -> Iterator[File]:
    bucket = f"s3://{folder.split('/')[2]}/"
    for key, size, version, is_folder in items:
        if is_folder or not key.endswith("/"):  # Some tools mark a folder with such a key.
            yield File(bucket + key, size, version, is_folder)


def _get(location: str, options: dict[str, str], version: str = "") -> bytes:
    def fetch(s3: Any, bucket: str, key: str) -> tuple[bytes, str]:
        answer = s3.get_object(Bucket=bucket, Key=key, **options)
        return bytes(answer["Body"].read()), answer["ETag"].strip('"')

    content, etag = request(location, fetch, only_reads=True)
    if version and etag != version:
        raise changed(File(location))
    return content
