"""One writer to an output folder: the command that began last.

A lock would outlive a command that was killed, and refuse its rerun. So a command marks the run
record as its own, and looks at the record again before it changes a file.
"""

import uuid

from vcray.errors import SupersededError
from vcray.storage.record import RunRecord


class Claim:
    """The right to write to a folder. It holds while the record is the one last seen or written."""

    def __init__(self, folder: str, found: RunRecord | None) -> None:
        self._folder, self._expected, self._mark = folder, found, uuid.uuid4().hex

    def confirm(self) -> None:
        """Stop if another command has written the record since."""
        now = RunRecord.find(self._folder, or_damaged=True)
        if (now and now.to_bytes()) != (self._expected and self._expected.to_bytes()):
            raise SupersededError(
                f"Another command is writing to {self._folder}, or just has, so this one stops.\n"
                "If that one does not finish, the same command goes on from where it was."
            )

    def write(self, record: RunRecord) -> None:
        """Replace the record, which stops any command that began earlier."""
        self.confirm()
        marked = record.model_copy(update={"writer": "" if record.finished else self._mark})
        marked.write(self._folder)
        self._expected = marked.model_copy(deep=True)  # The caller may yet add to its digests.
