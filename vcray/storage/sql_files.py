"""The only file system that DuckDB may use: it reads through vcray's stores, and cannot write."""

import glob
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, BinaryIO

from fsspec import AbstractFileSystem

from vcray.errors import UsageError, VcrayError
from vcray.storage.checked_reads import CheckedReads
from vcray.storage.file import File
from vcray.storage.stores import find, store_of

PREFIX = "vcray://"
ONLY_READS = "The SQL should be one query, such as SELECT. It can read files, but write none."


class Files(AbstractFileSystem):  # type: ignore[misc]
    """A run's files have numbers, so that DuckDB takes no path for a pattern or a partition.

    Any other local file is its absolute path after `PREFIX`.
    """

    protocol = "vcray"
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self._known: list[File] = []
        self._checks: dict[File, CheckedReads] = {}
        self.failure: Exception | None = None  # DuckDB would bury it in a traceback.

    def add(self, file: File) -> str:
        """The name by which DuckDB can read this file."""
        self._known.append(file)
        return f"{PREFIX}{len(self._known) - 1}"

    def file_at(self, path: str) -> File:
        """The file that a number or a path stands for."""
        name = path.removeprefix(PREFIX)
        return self._known[int(name)] if name.isdecimal() else find(name)

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        """The local files that match a pattern."""
        name = path.removeprefix(PREFIX)
        return [name] if name.isdecimal() else sorted(glob.glob(name, recursive=True))

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        """What fsspec has to know of a file."""
        file = self.file_at(path)
        return {"name": path, "size": file.size, "type": "directory" if file.is_folder else "file"}

    def modified(self, _path: str) -> datetime:
        """DuckDB asks, but keeps no cache."""
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> "_Watched | BinaryIO":
        with self.watching():
            if mode != "rb":
                raise UsageError(ONLY_READS)
            file = self.file_at(path)
            opened = store_of(file.location).open_file(file, streaming=False)
            if path.removeprefix(PREFIX).isdecimal() or opened.read(4) == b"PAR1":
                return _Watched(opened, self, self._checks.setdefault(file, CheckedReads(file)))
            opened.seek(0)
            return opened  # Text, which the threads read in turn, each after the last.

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Note an error as the `failure`."""
        try:
            yield
        except FileNotFoundError:
            self.failure = VcrayError("The run changed while it was being read. Try again.")
            raise
        except (OSError, VcrayError) as error:
            self.failure = error
            raise


class _Watched:
    """A Parquet file that notes why a read failed. Threads share it, each at its own place."""

    def __init__(self, file: BinaryIO, files: Files, checked: CheckedReads) -> None:
        self._checked = checked
        self._file, self._files, self.close = file, files, file.close
        self._thread, self._lock = threading.local(), threading.Lock()

    def seek(self, offset: int) -> None:
        self._thread.place = offset

    def tell(self) -> int:
        return int(getattr(self._thread, "place", 0))

    def read(self, size: int) -> bytes:
        with self._files.watching(), self._lock:
            self._file.seek(self.tell())
            content = self._checked.read(self._file, size)
        self.seek(self.tell() + len(content))
        return content
