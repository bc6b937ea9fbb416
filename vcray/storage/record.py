"""The run record, `_run.json`: what made an output folder, and whether it finished."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict

from vcray.errors import VcrayError
from vcray.storage.file import join
from vcray.storage.stores import read_if_there, store_of
from vcray.version import __version__
from vcray.versioned_json import DAMAGE, stored_fields

RECORD = "_run.json"
FORMAT_VERSION = 2


class RunRecord(BaseModel):
    """The record of any kind of run."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    vcray_version: str = __version__
    kind: str
    settings: dict[str, Any]
    inputs: dict[str, int]
    """Each input, and how many items it held."""
    digests: dict[str, str] = {}
    """SHA-256 of what a rerun or a later stage has to recognise by its content."""
    counts: dict[str, int] = {}
    timings: dict[str, float] = {}
    """In seconds."""
    finished: bool = False
    writer: str = ""
    """Until then, a random mark of the command that may write to the folder."""
    upgraded_from: int | None = None
    """The format in which a score run began, if that was an earlier one."""
    outdated: list[str] = []
    """The sources whose rows still have to be scored again after that upgrade."""
    state: str = ""
    """If a score run has nothing to try again, a hash that tells if anything has changed."""
    passed_over: dict[str, int] = {}
    """The files in its archives that are no images, by extension."""

    @classmethod
    def find(cls, folder: str, *, or_damaged: bool = False) -> "RunRecord | None":
        """The record in a folder, if there is one. `or_damaged` gives `DAMAGED`, not an error."""
        location = join(folder, RECORD)
        if (content := read_if_there(location)) is None:
            return None
        try:
            record = cls.model_validate(stored_fields(content, location, FORMAT_VERSION))
        except DAMAGE:
            record = DAMAGED
        if record.kind == DAMAGED.kind and not or_damaged:
            raise VcrayError(
                f"{location} is damaged, or is not vcray's, so the run's settings are unknown. "
                "Run its command again with --overwrite, or choose another output folder."
            )
        return record

    @property
    def first_format(self) -> int:
        """The format in which the run began."""
        return self.upgraded_from or self.format_version

    def finish(self, counts: dict[str, int], timings: dict[str, float]) -> "RunRecord":
        """This record, for a run that has ended."""
        seconds = {step: round(value, 3) for step, value in timings.items()}
        return self.model_copy(update={"counts": counts, "timings": seconds, "finished": True})

    def to_bytes(self) -> bytes:
        """As it is stored."""
        optional = ("upgraded_from", "outdated", "state", "passed_over")
        unused = {name for name in optional if not getattr(self, name)}
        return json.dumps(self.model_dump(exclude=unused), indent=2).encode() + b"\n"

    def write(self, folder: str) -> None:
        """Put this record in a folder."""
        store_of(folder).write(join(folder, RECORD), self.to_bytes())


DAMAGED = RunRecord(kind="damaged", settings={}, inputs={})
"""Stands for a record that cannot be read, while its run is overwritten."""


def record_of(folder: str) -> RunRecord:
    """The record of a run that has to be there, finished or not."""
    if not (record := RunRecord.find(folder)):
        raise VcrayError(f"{folder} is not a run's folder: it has no {RECORD}.")
    return record
