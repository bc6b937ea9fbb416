"""Flat folders, for libraries that read and write only the local disk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vcray.storage.file import join
from vcray.storage.stores import is_remote, store_of


@contextmanager
def local_copy(folder: str) -> Iterator[str]:
    """The folder itself, or for a time a copy of its results if it is on S3."""
    if not is_remote(folder):
        yield folder
        return
    store = store_of(folder)
    with tempfile.TemporaryDirectory(prefix="vcray-") as copy:
        for file in store.children(folder):
            if not file.is_folder and not file.name.startswith("_"):
                Path(copy, file.name).write_bytes(store.read(file))
        yield copy


@contextmanager
def publishing(folder: str) -> Iterator[str]:
    """A local folder whose files go to `folder`, each whole, when the block ends."""
    with tempfile.TemporaryDirectory(prefix="vcray-") as draft:
        yield draft
        for path in sorted(Path(draft).iterdir()):
            if path.is_file():
                store_of(folder).write(join(folder, path.name), path.read_bytes())
