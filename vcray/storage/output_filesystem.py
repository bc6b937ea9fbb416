"""An output folder as a file system for Ray Train.

Ray's files then get what vcray's get: its credentials and retries, whole writes, and one writer.
"""

import io
from typing import Any

from fsspec import AbstractFileSystem
from pyarrow.fs import FSSpecHandler, PyFileSystem

from vcray.storage.file import File, below, join
from vcray.storage.output import Output
from vcray.storage.stores import store_of


def filesystem_of(folder: Output) -> PyFileSystem:
    """Paths in it are relative to the folder."""
    return PyFileSystem(FSSpecHandler(_FolderFiles(folder)))


class _FolderFiles(AbstractFileSystem):  # type: ignore[misc]
    cachable = False

    def __init__(self, folder: Output) -> None:
        super().__init__()
        self._folder, self._store = folder, store_of(folder.location)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _FolderFiles) and other._folder.location == self._folder.location

    def __hash__(self) -> int:
        return hash(self._folder.location)

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if not (file := self._store.stat(join(self._folder.location, path))):
            raise FileNotFoundError(path)
        return self._described(file)

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        found = map(self._described, self._store.children(join(self._folder.location, path)))
        return [each if detail else each["name"] for each in found]

    def rm(self, path: str, *_: Any, **__: Any) -> None:
        self._folder.delete(path)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> io.BytesIO:
        return io.BytesIO(self._folder.read(path)) if "r" in mode else _NewFile(self._folder, path)

    def _described(self, file: File) -> dict[str, Any]:
        name, kind = (
            below(self._folder.location, file.location),
            "directory" if file.is_folder else "file",
        )
        return {"name": name, "size": file.size, "type": kind}


class _NewFile(io.BytesIO):
    def __init__(self, folder: Output, name: str) -> None:
        super().__init__()
        self._folder, self._name = folder, name

    def close(self) -> None:
        if not self.closed:
            content = self.getvalue()
            super().close()
            self._folder.write(self._name, content)
