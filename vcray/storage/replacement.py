"""A run that is made in another folder, and takes an earlier run's place once it is complete."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vcray.storage.file import File, below, join
from vcray.storage.record import RECORD, RunRecord
from vcray.storage.stores import is_remote, store_of

_SWAPPING = "a replacement"  # As the `writer` of the earlier run's record.


@dataclass(frozen=True)
class Replacement:
    """S3 cannot rename a folder, so files are copied, and the new run is kept until all are there.

    `own_files` lists what vcray wrote in a run's folder, but for its record. The rest stays.
    """

    target: str
    location: str
    own_files: Callable[[str], list[File]]

    def swap(self, earlier: RunRecord) -> None:
        """Put the new run in place of the one with this record. Ctrl-C waits until that is done."""
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._swap, earlier).result()

    def is_half_swapped(self, earlier: RunRecord) -> bool:
        """Whether a command was killed in `swap`, which can then be called again."""
        return earlier.writer == _SWAPPING and RunRecord.find(self.location) is not None

    def discard(self) -> None:
        """The record goes last, so that what a kill leaves is still known to be vcray's."""
        store = store_of(self.location)
        for file in self._files():
            store.delete(file.location)
        if not is_remote(self.location) and store.stat(self.location):
            shutil.rmtree(self.location)
            with suppress(OSError):  # It holds another replacement.
                Path(self.location).parent.rmdir()

    def _swap(self, earlier: RunRecord) -> None:
        # With this record, no command reads the mixed files meanwhile, or goes on from them.
        marks = {"finished": False, "digests": {}, "writer": _SWAPPING}
        earlier.model_copy(update=marks).write(self.target)
        store = store_of(self.target)
        for file in self.own_files(self.target):
            store.delete(file.location)
        for file in self._files():
            store.copy(file, join(self.target, below(self.location, file.location)))
        self.discard()

    def _files(self) -> list[File]:
        """The records last, and the run's own the very last."""
        store = store_of(self.location)
        files = store.walk(self.location) if store.stat(self.location) else []
        return sorted(files, key=lambda file: (file.name == RECORD, -file.location.count("/")))
