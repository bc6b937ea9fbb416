"""Requests to S3, and what to do when one is refused or fails."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from botocore import exceptions as aws

from vcray.errors import StorageError, gist
from vcray.storage.retries import Passing, Service
from vcray.storage.s3_connection import connect

_BROKEN_CONNECTION = (aws.ConnectionError, aws.HTTPClientError, aws.IncompleteReadError)
_TRY_AGAIN = {"RequestTimeout", "SlowDown"}
_BAD_CREDENTIALS = {"ExpiredToken", "InvalidAccessKeyId", "InvalidToken", "SignatureDoesNotMatch"}
_CREDENTIALS = "credentials (AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)"


class _CredentialsError(StorageError):
    """S3 does not accept the credentials at all."""


_REFUSED = (PermissionError, _CredentialsError)


_service = Service("S3", "the network and AWS_ENDPOINT_URL")


def request[Result](
    location: str, call: Callable[[Any, str, str], Result], *, only_reads: bool = False
) -> Result:
    """Run `call(client, bucket, key)`, with other credentials or none if it is refused."""
    bucket, key = _split(location)
    judge = partial(_judge, location)
    connection = _service.retrying(connect, judge)

    def send(client: Any) -> Result:
        return _service.request(lambda: call(client, bucket, key), judge)

    if only_reads and bucket in connection.public_buckets:
        with suppress(*_REFUSED):
            return send(connection.unsigned)
    client = connection.client
    try:
        return send(client)
    except _REFUSED as error:
        refusal = error
    _service.retrying(connection.renew, judge)
    if connection.client is not client:
        with suppress(*_REFUSED):
            return send(connection.client)
    # A role that is limited to its own bucket is refused by a public one, if it signs.
    if only_reads and connection.unsigned is not client:
        with suppress(*_REFUSED):
            result = send(connection.unsigned)
            connection.public_buckets.add(bucket)
            return result
    raise refusal


def assume_reachable() -> None:
    """S3 has answered another process, so silence is an outage and not a wrong address."""
    _service.has_answered = True


def _split(location: str) -> tuple[str, str]:
    bucket, _, key = location.removeprefix("s3://").partition("/")
    return bucket, key


def _judge(location: str, error: Exception) -> Passing | Exception:
    """A failure that will not pass becomes an `OSError` if it concerns one object."""
    if isinstance(error, aws.BotoCoreError) and "Invalid header value" in str(error):
        # Its text would show the value.
        return StorageError(f"There is a line break in the {_CREDENTIALS}. Remove it.")
    if isinstance(error, _BROKEN_CONNECTION):
        return Passing.OUTAGE
    if isinstance(error, aws.BotoCoreError):
        return StorageError(f"Cannot use {location}: {gist(error)}")
    if not isinstance(error, aws.ClientError):
        return error
    code = error.response.get("Error", {}).get("Code", "")
    status = int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500))
    if (passing := Passing.of_status(status)) or code in _TRY_AGAIN:
        return passing or Passing.OUTAGE
    if code == "NoSuchBucket":
        bucket = _split(location)[0]
        return StorageError(f"There is no bucket {bucket}. Check its name, or create it.")
    if code in _BAD_CREDENTIALS:
        return _CredentialsError(f"S3 refused the {_CREDENTIALS}: {code}.")
    if status == 404:
        return FileNotFoundError(f"There is no {location}.")
    if code in {"AccessDenied", "403"}:
        return PermissionError(f"S3 denied access to {location}. Check your {_CREDENTIALS}.")
    return OSError(f"S3 answered {code} for {location}.")
