"""The output folder of a stage whose results follow from its settings and its inputs' content."""

import re

from vcray.errors import VcrayError
from vcray.settings import Settings
from vcray.storage.file import File, join
from vcray.storage.output import open_output, refuse_differences
from vcray.storage.record import RECORD, RunRecord
from vcray.storage.stores import PathLike, locate, store_of


class StageFolder:
    """The same run goes on where it was. Another is refused, unless `overwrite`."""

    def __init__(
        self, output: PathLike, kind: str, own: re.Pattern[str], settings: Settings, overwrite: bool
    ) -> None:
        self.location, self.kind, self.settings = locate(output), kind, settings
        self._store, self._own = store_of(self.location), own
        self._found, files = open_output(self.location, kind, own)
        self.earlier = None if overwrite else self._found
        self.files = {file.name: file for file in files} if self.earlier else {}
        if self.earlier:
            before = type(settings).of(**self.earlier.settings)
            refuse_differences(self.location, settings.differences(before))

    def expect(self, inputs: dict[str, int], digests: dict[str, str]) -> None:
        """Name the inputs, and refuse if an earlier run had other content in them."""
        self.record = RunRecord(
            kind=self.kind, settings=self.settings.model_dump(), inputs=inputs, digests=digests
        )
        before = self.earlier.digests if self.earlier else digests
        changed = [name for name, value in digests.items() if before.get(name) != value]
        refuse_differences(self.location, [f"its {name} has changed" for name in changed])

    def is_finished(self, result: str) -> bool:
        """Whether the earlier run ended, and this file of it is still there."""
        return bool(self.earlier and self.earlier.finished and result in self.files)

    def begin(self) -> None:
        """Old results go before the new record comes, so that a kill never mixes two runs."""
        if self._found and not self.earlier:
            self._found.model_copy(update={"finished": False}).write(self.location)
            self._delete(self._own)
        self.record.write(self.location)

    def read(self, file: File) -> bytes:
        """One of `files`."""
        return self._store.read(file)

    def write(self, name: str, content: bytes) -> None:
        """Publish a file whole."""
        self._store.write(join(self.location, name), content)

    def finish(self, counts: dict[str, int], timings: dict[str, float], scratch: str = "") -> None:
        """Mark the run as ended, and then remove the files whose names match `scratch`."""
        self.record.finish(counts, timings).write(self.location)
        self._delete(re.compile(scratch))

    def _delete(self, names: re.Pattern[str]) -> None:
        for file in open_output(self.location, self.kind, self._own)[1]:
            if names.fullmatch(file.name) or not self._own.fullmatch(file.name):  # Or a draft.
                self._store.delete(file.location)


def finished_record(folder: str, kind: str) -> RunRecord:
    """The record of a folder that is the input of a later stage."""
    file = store_of(folder).stat(join(folder, RECORD))
    record = RunRecord.read(file) if file else None
    if not record or record.kind != kind:
        raise VcrayError(f"{folder} is not a folder that `vcray {kind}` wrote.")
    if not record.finished:
        raise VcrayError(f"The run in {folder} has not finished. Repeat its `vcray {kind}` first.")
    return record
