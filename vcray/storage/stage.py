"""The output folder of a stage whose results follow from its settings and its inputs' content."""

import re

from vcray.settings import Settings
from vcray.storage.claim import Claim
from vcray.storage.output import open_output, refuse_differences
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import PathLike


class StageFolder(RunFolder):
    """The same run goes on where it was. Another is refused, unless `overwrite`."""

    def __init__(
        self, output: PathLike, kind: str, own: re.Pattern[str], settings: Settings, overwrite: bool
    ) -> None:
        super().__init__(output)
        self.kind, self.settings, self._own = kind, settings, own
        self._found, files = open_output(self.location, kind, own, overwrite=overwrite)
        self.claim = Claim(self.location, self._found)
        self.is_new = not files  # A run that stored nothing stands in nobody's way.
        self.earlier = None if overwrite or self.is_new else self._found
        self.files = {file.name for file in files if self.earlier}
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

    def is_finished(self, *results: str) -> bool:
        """Whether the earlier run ended, and these files of it are still there."""
        return bool(self.earlier and self.earlier.finished and self.files >= set(results))

    def begin(self) -> None:
        """Old results go before the new record comes, so that a kill never mixes two runs."""
        if self._found and not self.earlier:
            self.claim.write(self._found.model_copy(update={"finished": False}))
            self._delete(self._own)
        self.claim.write(self.record)

    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file, unless another command has taken the folder over."""
        self.claim.confirm()
        super().write(name, content)

    def finish(self, counts: dict[str, int], timings: dict[str, float], scratch: str = "") -> None:
        """Mark the run as ended, and then remove the files whose names match `scratch`."""
        self.claim.write(self.record.finish(counts, timings))
        self._delete(re.compile(scratch))

    def _delete(self, names: re.Pattern[str]) -> None:
        for file in open_output(self.location, self.kind, self._own, overwrite=True)[1]:
            if names.fullmatch(file.name) or not self._own.fullmatch(file.name):  # Or a draft.
                self._store.delete(file.location)
