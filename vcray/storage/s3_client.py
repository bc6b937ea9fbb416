"""Requests to S3, and what to do when one is refused or fails."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from botocore import exceptions as aws

from vcray.errors import StorageError, gist
from vcray.progress import say
from vcray.storage.s3_connection import connect

Result = TypeVar("Result")

# How long to keep trying. A server that has never answered is more likely a wrong address.
_PATIENCE_SECONDS, _FIRST_PATIENCE_SECONDS, _SECONDS_IN_SILENCE = 60, 30, 5
_FEWEST_ATTEMPTS = 3  # One attempt at a long upload may outlast the patience.
_SHORTEST_DELAY, _LONGEST_DELAY = 0.005, 0.25
_has_answered, _outage_told = threading.Event(), threading.Lock()

_BROKEN_CONNECTION = (aws.ConnectionError, aws.HTTPClientError, aws.IncompleteReadError)
_TOO_FAST = (429, 503)
_TRY_AGAIN = {"RequestTimeout", "SlowDown", "408", "429"}
_BAD_CREDENTIALS = {"ExpiredToken", "InvalidAccessKeyId", "InvalidToken", "SignatureDoesNotMatch"}
_CREDENTIALS = "credentials (AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)"


class _CredentialsError(StorageError):
    """S3 does not accept the credentials at all."""


_REFUSED = (PermissionError, _CredentialsError)


class _Pace:
    """A delay before each request of this process, which grows while S3 says to slow down."""

    def __init__(self) -> None:
        self.delay, self.last_success = 0.0, 0.0

    def slow_down(self) -> None:
        self.delay = min(max(2 * self.delay, _SHORTEST_DELAY), _LONGEST_DELAY)

    def note_success(self) -> None:
        self.delay = 0.8 * self.delay if self.delay > _SHORTEST_DELAY / 5 else 0
        self.last_success = time.monotonic()


_pace = _Pace()


def request(
    location: str, call: Callable[[Any, str, str], Result], *, only_reads: bool = False
) -> Result:
    """Run `call(client, bucket, key)`, with other credentials or none if it is refused."""
    bucket, key = _split(location)
    connection = _retrying(location, connect)

    def send(client: Any) -> Result:
        if delay := _pace.delay:
            time.sleep(delay)
        result = _retrying(location, lambda: call(client, bucket, key))
        _note_success()
        return result

    if only_reads and bucket in connection.public_buckets:
        with suppress(*_REFUSED):
            return send(connection.unsigned)
    client = connection.client
    try:
        return send(client)
    except _REFUSED as error:
        refusal = error
    _retrying(location, connection.renew)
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


def be_patient() -> None:
    """Note that S3 has answered another process."""
    _has_answered.set()


def _retrying(location: str, attempt: Callable[[], Result]) -> Result:
    """Try again while the failure may pass. The wait counts from the first failure."""
    patience = _PATIENCE_SECONDS if _has_answered.is_set() else _FIRST_PATIENCE_SECONDS
    failures, since, pause = 0, 0.0, 0.1
    while True:
        try:
            return attempt()
        except (aws.BotoCoreError, aws.ClientError) as error:
            if final := _final_error(error, location):
                raise final from None  # The cause may quote a credential.
            failures, since = failures + 1, since or time.monotonic()
            if _status(error) in _TOO_FAST:  # It is no outage while other requests get through.
                _pace.slow_down()
                since = max(since, _pace.last_success)
            waited = time.monotonic() - since
            if waited > patience and failures >= _FEWEST_ATTEMPTS:
                _has_answered.clear()
                raise StorageError(
                    f"S3 did not answer for {patience} s: {gist(error)}\n"
                    "Check the network and AWS_ENDPOINT_URL, then run the same command again."
                ) from None
            if waited > _SECONDS_IN_SILENCE and _outage_told.acquire(blocking=False):
                say(f"S3 does not answer. Trying for up to {patience} s: {gist(error)}")
        time.sleep(pause * random.uniform(0.5, 1))
        pause = min(2 * pause, 4)


def _note_success() -> None:
    _pace.note_success()
    _has_answered.set()
    with suppress(RuntimeError):
        _outage_told.release()


def _status(error: Exception) -> int:
    response = error.response if isinstance(error, aws.ClientError) else {}
    return int(response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500))


def _split(location: str) -> tuple[str, str]:
    bucket, _, key = location.removeprefix("s3://").partition("/")
    return bucket, key


def _final_error(error: Exception, location: str) -> Exception | None:
    """What to raise for a failure that will not pass: an `OSError` if it concerns one object."""
    bucket = _split(location)[0]
    if not isinstance(error, aws.ClientError):
        if "Invalid header value" in str(error):  # Its text would show the value.
            return StorageError(f"There is a line break in the {_CREDENTIALS}. Remove it.")
        passes = isinstance(error, _BROKEN_CONNECTION)
        return None if passes else StorageError(f"Cannot use {location}: {gist(error)}")
    code = error.response.get("Error", {}).get("Code", "")
    status = _status(error)
    if status >= 500 or code in _TRY_AGAIN:
        return None
    if code == "NoSuchBucket":
        return StorageError(f"There is no bucket {bucket}. Check its name, or create it.")
    if code in _BAD_CREDENTIALS:
        return _CredentialsError(f"S3 refused the {_CREDENTIALS}: {code}.")
    if status == 404:
        return FileNotFoundError(f"There is no {location}.")
    if code in {"AccessDenied", "403"}:
        return PermissionError(f"S3 denied access to {location}. Check your {_CREDENTIALS}.")
    return OSError(f"S3 answered {code} for {location}.")
