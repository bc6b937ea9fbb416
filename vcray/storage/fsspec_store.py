"""Google Cloud Storage, Azure, the Hugging Face Hub and whatever else fsspec has, as a `Store`."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import fsspec

from vcray.errors import RefusedError, StorageError, VcrayError, gist
from vcray.storage.file import File, below, join
from vcray.storage.ranges import changed, open_ranges
from vcray.storage.read_only import ReadOnly
from vcray.storage.retries import Passing, Service
from vcray.system.extras import require_extra


class _Provider(NamedTuple):
    name: str
    extra: str = ""
    credentials: str = "your credentials"
    seconds_between_checks: float = 0
    """How seldom a file that is being read is checked for a change."""


_GOOGLE = _Provider(
    "Google Cloud Storage",
    "gcs",
    "GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`",
)
_AZURE = _Provider("Azure", "azure", "AZURE_STORAGE_ACCOUNT_NAME and its key, or run `az login`")
# The Hub allows only a few hundred look-ups in five minutes.
_HUB = _Provider("The Hugging Face Hub", "hf", "HF_TOKEN, and accept the data set's terms", 30)
_PROVIDERS = {
    "gs": _GOOGLE,
    "gcs": _GOOGLE,
    "az": _AZURE,
    "abfs": _AZURE,
    "abfss": _AZURE,
    "hf": _HUB,
}

_VERSION_FIELDS = ("generation", "etag", "blob_id", "xet_hash", "mtime", "modify")
_STREAMING_BUFFER = 16 << 20

# It would print a traceback for each failure that vcray explains.
logging.getLogger("gcsfs").addHandler(logging.NullHandler())


class FsspecStore(ReadOnly):
    """That of one protocol. Credentials are found as the protocol's own package finds them."""

    def __init__(self, protocol: str) -> None:
        self._provider = _PROVIDERS.get(protocol, _Provider(f"{protocol}://"))
        if self._provider.extra:
            require_extra(self._provider.extra)
        try:
            fsspec.get_filesystem_class(protocol)
        except ImportError as error:  # Its text names the package.
            raise VcrayError(f"Cannot read {protocol}://. {gist(error)}") from None
        self._service = Service(self._provider.name)

    def stat(self, location: str) -> File | None:
        """Describe what is there, if anything."""
        try:
            return _file(
                location, self._request(location, lambda fs, path: _fresh(fs, path).info(path))
            )
        except FileNotFoundError:
            return None

    def children(self, folder: str) -> list[File]:
        """The files and folders in a folder, by name."""
        return self._list(folder, lambda fs, path: fs.ls(path, detail=True))

    def walk(self, folder: str) -> Iterator[File]:
        """Every file below a folder."""
        return iter(self._list(folder, lambda fs, path: fs.find(path, detail=True).values()))

    def read(self, file: File) -> bytes:
        """The whole file."""
        return bytes(self._request(file.location, lambda fs, path: fs.cat_file(path)))

    def read_listed(self, file: File) -> bytes:
        """A change that keeps the size is left to the next listing, which saves a request."""
        if len(content := self.read(file)) != file.size:
            raise changed(file)
        return content

    def open_file(self, file: File, *, streaming: bool) -> BinaryIO:
        """Open to read and seek, by ranged requests."""
        next_check = 0.0

        def fetch(start: int, stop: int) -> bytes:
            nonlocal next_check
            content = self._request(
                file.location, lambda fs, path: fs.cat_file(path, start=start, end=stop)
            )
            if time.monotonic() >= next_check or len(content) != stop - start:
                if self.stat(file.location) != file or len(content) != stop - start:
                    raise changed(file)
                next_check = time.monotonic() + self._provider.seconds_between_checks
            return bytes(content)

        return open_ranges(file, fetch, _STREAMING_BUFFER if streaming else None)

    def _list(self, folder: str, infos: Callable[[Any, str], Any]) -> list[File]:
        def files(fs: Any, path: str) -> list[File]:
            names = ((below(path, info["name"]), info) for info in infos(_fresh(fs, path), path))
            # Some tools mark a folder with a file whose name ends in a slash.
            return sorted(
                _file(join(folder, name.rstrip("/")), info)
                for name, info in names
                if name and (info["type"] == "directory" or not name.endswith("/"))
            )

        return self._request(folder, files)

    def _request[Result](self, location: str, call: Callable[[Any, str], Result]) -> Result:
        def attempt() -> Result:
            return call(*fsspec.core.url_to_fs(location, use_listings_cache=False))

        return self._service.request(attempt, partial(self._judge, location))

    def _judge(self, location: str, error: Exception) -> Passing | Exception:
        """Each package has its own errors, and gives the status under its own name."""
        holders = (error, getattr(error, "response", None))
        codes = (getattr(it, name, None) for it in holders for name in ("status_code", "code"))
        status = next((code for code in codes if isinstance(code, int)), 0)
        is_denied = (
            status in {401, 403}
            or isinstance(error, PermissionError)
            or str(error).startswith("Forbidden")
            or type(error).__name__ in {"ClientAuthenticationError", "RefreshError"}
        )
        name, _, credentials, _ = self._provider
        if is_denied:
            return RefusedError(f"{name} denied access to {location}. Check {credentials}.")
        if isinstance(error, FileNotFoundError) or status == 404:
            if "repository not found" in str(error):
                return RefusedError(
                    f"{name} has no {location}. If it is private, check {credentials}."
                )
            return FileNotFoundError(f"There is no {location}.")
        if status:
            return Passing.of_status(status) or RefusedError(
                f"{name} answered {status} for {location}."
            )
        is_offline = type(error).__name__ == "OfflineModeIsEnabled"
        if is_offline or isinstance(error, ValueError | TypeError | NotImplementedError):
            return StorageError(f"Cannot use {location}: {gist(error)}")
        return Passing.OUTAGE


def _fresh(fs: Any, path: str) -> Any:
    """That of the Hub keeps its listings, whatever it is told."""
    fs.invalidate_cache(path)
    return fs


def _file(location: str, info: dict[str, Any]) -> File:
    if info["type"] == "directory":
        return File(location, is_folder=True)
    version = next((info[field] for field in _VERSION_FIELDS if info.get(field)), "")
    return File(location, int(info["size"]), str(version).strip('"'))
