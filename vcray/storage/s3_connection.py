"""The clients through which vcray reaches S3, set up as the AWS tools would set them up."""

import os
import threading
import time
from functools import cache, cached_property
from typing import Any
from xml.etree import ElementTree

import botocore.session
from botocore import UNSIGNED
from botocore.config import Config
from botocore.credentials import RefreshableCredentials

from vcray.errors import StorageError, gist

# A search for credentials is slow where it waits in vain for a cloud's metadata service.
_SLOW_SEARCH_SECONDS, _SECONDS_BETWEEN_SLOW_SEARCHES = 0.5, 10
_lock = threading.Lock()


class Connection:
    """`client` signs its requests if there are credentials."""

    def __init__(self) -> None:
        self.public_buckets: set[str] = set()
        """Those that have refused a signed read, and served it unsigned."""
        self._session, self._next_search = botocore.session.get_session(), 0.0
        self._credentials = self._session.get_credentials()
        self.client = _client(self._session, signs=bool(self._credentials))

    @cached_property
    def unsigned(self) -> Any:
        """The same as `client`, if there are no credentials."""
        with _lock:
            return _client(self._session, signs=False) if self._credentials else self.client

    def renew(self) -> None:
        """Take up credentials that have come or changed since, as after a login."""
        with _lock:
            if (started := time.monotonic()) < self._next_search:
                return
            if isinstance(old := self._credentials, RefreshableCredentials):
                return  # These renew themselves.
            session = botocore.session.get_session()
            new = session.get_credentials()
            if time.monotonic() - started > _SLOW_SEARCH_SECONDS:
                self._next_search = time.monotonic() + _SECONDS_BETWEEN_SLOW_SEARCHES
            if new and (not old or new.get_frozen_credentials() != old.get_frozen_credentials()):
                self._credentials, self.client = new, _client(session, signs=True)


def connect() -> Connection:
    """The one for this process's AWS variables."""
    with _lock:
        return _connection(*((n, os.getenv(n, "")) for n in os.environ if n[:4] == "AWS_"))


@cache
def _connection(*_environment: tuple[str, str]) -> Connection:
    return Connection()


def _client(session: Any, *, signs: bool) -> Any:
    # vcray uses no dates, and they are slow to parse.
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
    config = Config(
        signature_version=None if signs else UNSIGNED,
        connect_timeout=5,
        read_timeout=20,
        max_pool_connections=32,
        retries={"total_max_attempts": 1},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        client = session.create_client("s3", config=config)
    except ValueError as error:
        raise StorageError(f"Check AWS_ENDPOINT_URL. {gist(error)}") from None
    client.meta.events.register("before-parse.s3.ListObjectsV2", _take_contents)
    return client


def _take_contents(response_dict: Any, customized_response_dict: Any, **_: Any) -> None:
    """Read the three fields that vcray needs of each key. botocore's parser is far slower."""
    if response_dict["status_code"] == 200:
        page = ElementTree.fromstring(response_dict["body"])
        space = page.tag.removesuffix("ListBucketResult")
        contents, key, size, etag = (space + tag for tag in ("Contents", "Key", "Size", "ETag"))
        customized_response_dict["Contents"] = [
            {"Key": it.findtext(key), "Size": int(it.findtext(size, 0)), "ETag": it.findtext(etag)}
            for it in page.findall(contents)
        ]
        page[:] = [element for element in page if element.tag != contents]
        response_dict["body"] = ElementTree.tostring(page)
