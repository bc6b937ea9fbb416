"""Requests to S3: the connection to each bucket, and what to do when one fails."""

import os
import random
import re
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from pyarrow import fs

from vcray.errors import StorageError

Result = TypeVar("Result")

# How long to keep trying. A bucket that has never answered is more likely a wrong address.
_PATIENCE_SECONDS, _FIRST_PATIENCE_SECONDS = 60, 5
_answered: set[str] = set()

# Arrow reports every failure as an OSError, with AWS's name for it in the text.
_NO_BUCKET = re.compile(r"NO_SUCH_BUCKET|Bucket '.*' not found")
_DENIED = re.compile(
    r"ACCESS_DENIED|HTTP status 403|INVALID_ACCESS_KEY|SIGNATURE_DOES|ExpiredToken"
)
_NO_OBJECT = re.compile(r"NO_SUCH_KEY|RESOURCE_NOT_FOUND|HTTP status 404")
_UNREADABLE = re.compile(r"InvalidObjectState|INVALID_OBJECT_STATE|InvalidRange")


def request(location: str, call: Callable[[fs.S3FileSystem, str], Result]) -> Result:
    """Run `call` on the bucket's filesystem and the path, and again while a failure may pass."""
    path = location.removeprefix("s3://")
    bucket = path.partition("/")[0]
    patience = _PATIENCE_SECONDS if bucket in _answered else _FIRST_PATIENCE_SECONDS
    deadline, pause = time.monotonic() + patience, 0.1
    while True:
        try:
            result = call(_connect(bucket, _endpoint()), path)
        except FileNotFoundError:
            raise
        except OSError as error:
            _raise_if_final(error, bucket)
            if time.monotonic() > deadline:
                _answered.discard(bucket)
                raise StorageError(
                    f"S3 did not answer for {patience} s: {error}\n"
                    "Check the network and AWS_ENDPOINT_URL, then run the same command again."
                ) from error
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, 4)
        else:
            _answered.add(bucket)
            return result


def be_patient_with(location: str) -> None:
    """Note that this bucket has answered another process."""
    _answered.add(location.removeprefix("s3://").partition("/")[0])


def _raise_if_final(error: OSError, bucket: str) -> None:
    text = str(error)
    if _NO_BUCKET.search(text):
        raise StorageError(f"There is no bucket {bucket}. Check its name, or create it.") from error
    if _NO_OBJECT.search(text):
        raise FileNotFoundError("no such object") from error
    if _UNREADABLE.search(text):
        raise error
    if _DENIED.search(text):
        raise PermissionError(
            f"S3 denied access to the bucket {bucket}. Check your credentials "
            "(AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY) and what they may do."
        ) from error


def _endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None


@cache
def _connect(bucket: str, endpoint: str | None) -> fs.S3FileSystem:
    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=None if endpoint else fs.resolve_s3_region(bucket),
        connect_timeout=5,
        request_timeout=20,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),
        allow_delayed_open=True,  # A small file is then one PUT.
    )
