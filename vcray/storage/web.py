"""A web server as a `Store`. Each answer names the file's version, as S3's do."""

import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from http import HTTPStatus
from typing import BinaryIO

import requests
import urllib3

from vcray.errors import RefusedError, StorageError, gist
from vcray.storage.access import with_access
from vcray.storage.file import File
from vcray.storage.ranges import changed, open_ranges
from vcray.storage.read_only import ReadOnly
from vcray.storage.retries import Passing, Service

_STREAMING_BUFFER, _PIECE = 8 << 20, 256 << 10
_TIMEOUTS = (10, 30)  # To connect, and between two bytes.
_BROKEN = (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError)

_service = cache(Service)


class WebStore(ReadOnly):
    """It has files, but no folders that can be listed."""

    def stat(self, location: str) -> File | None:
        """By a GET of one byte, since an address that is signed for GET refuses HEAD."""
        if "{" in location or "*" in location:
            return None

        def describe() -> File:
            with _get(location, 0, 1) as answer:
                is_page = answer.headers.get("Content-Type", "").startswith("text/html")
                if is_page and (location.count("/") < 3 or "." not in File(location).name):
                    raise _no_listing(location)
                size = _size(answer)
                if size is None or answer.status_code == HTTPStatus.PARTIAL_CONTENT:
                    length = sum(map(len, answer.raw.stream(_PIECE, decode_content=False)))
                return File(location, length if size is None else size, _version(answer))

        try:
            return _request(location, describe)
        except FileNotFoundError:
            return None

    def children(self, folder: str) -> list[File]:
        """Refuse."""
        raise _no_listing(folder)

    def walk(self, folder: str) -> Iterator[File]:
        """Refuse."""
        raise _no_listing(folder)

    def read(self, file: File) -> bytes:
        """The whole file."""
        if not (found := file if file.size else self.stat(file.location)):
            raise FileNotFoundError(f"There is no {file.location}.")
        return _Download(found).fetch(0, found.size)

    read_listed = read

    def open_file(self, file: File, *, streaming: bool) -> BinaryIO:
        """Open to read and seek, by ranged requests."""
        return open_ranges(file, _Download(file).fetch, _STREAMING_BUFFER if streaming else None)


class _Download:
    """Goes on from where a connection broke, and reads on in the answer if ranges are ignored."""

    def __init__(self, file: File) -> None:
        self._file, self._position = file, 0
        self._answer: requests.Response | None = None

    def fetch(self, start: int, stop: int) -> bytes:
        content = bytearray()
        while (at := start + len(content)) < stop:
            content += _request(self._file.location, partial(self._next_piece, at, stop))
        return bytes(content)

    def _next_piece(self, start: int, stop: int) -> bytes:
        answer, self._answer = self._answer, None  # One that fails is not used again.
        if answer is None or answer.raw.closed or self._position > start:
            answer = _get(self._file.location, start, stop)
            if _version(answer) != self._file.version or _size(answer) not in {
                None,
                self._file.size,
            }:
                raise changed(self._file)
            self._position = start if answer.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        while self._position <= start:
            end = start if self._position < start else stop
            if not (piece := answer.raw.read1(min(_PIECE, end - self._position), False)):
                raise ConnectionError("the answer broke off")
            self._position += len(piece)
        self._answer = answer
        return bytes(piece)


def _request[Result](location: str, attempt: Callable[[], Result]) -> Result:
    def plain_attempt() -> Result:
        try:
            return attempt()
        except _BROKEN as error:  # Their text quotes the query, and the first cause does not.
            cause: BaseException = error
            while deeper := cause.__cause__ or cause.__context__:
                cause = deeper
            raise ConnectionError(
                getattr(cause, "strerror", None) or type(cause).__name__
            ) from None

    return _service(location.split("/")[2]).request(plain_attempt, partial(_judge, location))


def _judge(location: str, error: Exception) -> Passing | Exception:
    if isinstance(error, _StatusError):
        if passing := Passing.of_status(error.status):
            return passing
        if error.status in {HTTPStatus.NOT_FOUND, HTTPStatus.GONE}:
            return FileNotFoundError(f"There is no {location}.")
        advice = " Give its password or signature in the address, or the password in ~/.netrc."
        is_denied = error.status in {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}
        return RefusedError(f"The server answered {error} for {location}.{advice * is_denied}")
    if isinstance(error, ConnectionError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return StorageError(
                f"The certificate of {location} is not trusted: {gist(error)}\n"
                "If your organisation issues its own, name its file in REQUESTS_CA_BUNDLE."
            )
        return Passing.OUTAGE
    if isinstance(error, requests.RequestException):
        return RefusedError(f"Cannot read {location}: {type(error).__name__}.")
    return error


class _StatusError(Exception):
    def __init__(self, answer: requests.Response) -> None:
        super().__init__(f"{answer.status_code} {answer.reason}")
        self.status = answer.status_code


def _get(location: str, start: int, stop: int) -> requests.Response:
    headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
    session = _session(os.getpid())
    answer = session.get(with_access(location), headers=headers, stream=True, timeout=_TIMEOUTS)
    # That is the answer for an empty file, and for one that has shrunk.
    if not (answer.ok or answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
        answer.close()
        raise _StatusError(answer)
    return answer


@cache
def _session(_process: int) -> requests.Session:
    """A forked process must not share its parent's connections."""
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=32))
    return session


def _size(answer: requests.Response) -> int | None:
    if answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        return 0
    header = "Content-Length" if answer.status_code == HTTPStatus.OK else "Content-Range"
    size = answer.headers.get(header, "").rpartition("/")[2]
    return int(size) if size.isdecimal() else None


def _version(answer: requests.Response) -> str:
    headers = answer.headers
    return headers.get("ETag", headers.get("Last-Modified", "")).removeprefix("W/").strip('"')


def _no_listing(location: str) -> RefusedError:
    return RefusedError(
        f"A web server cannot list {location}. Name each file, or give a pattern such as "
        "'shard-{00000..00099}.tar'."
    )
