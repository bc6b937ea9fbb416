"""The folder of a run whose files are each written whole: its record, its tables, and the rest."""

import pyarrow as pa

from vcray.errors import VcrayError
from vcray.storage.file import File, join
from vcray.storage.parquet import DAMAGE, decoded, encoded
from vcray.storage.record import RunRecord, record_of
from vcray.storage.scores import TABLE_FILE
from vcray.storage.stores import PathLike, locate, store_of

REPORT = "_report.html"
"""Where `vcray report` puts a run's page by default."""


def damage_at(location: str) -> VcrayError:
    """The error for a run's damaged file. Only a score run can be mended in part."""
    option = "" if TABLE_FILE.fullmatch(File(location).name) else ", with --overwrite"
    return VcrayError(f"{location} is damaged. Run its command again{option}.")


class RunFolder:
    """A folder on disk or S3. Making one reads and writes nothing."""

    def __init__(self, path: PathLike) -> None:
        self.location = locate(path)
        self._store = store_of(self.location)

    def finished_record(self, kind: str | None = None) -> RunRecord:
        """The record, or an error that says why there is no finished run (of this kind) here."""
        record = record_of(self.location)
        if kind and record.kind != kind:
            raise VcrayError(f"{self.location} holds a run of {record.kind}, not of {kind}.")
        if not record.finished:
            raise VcrayError(f"The run in {self.location} has not finished. Repeat its command.")
        return record

    def read(self, name: str) -> bytes:
        """A file that a finished run has."""
        if not (file := self._store.stat(join(self.location, name))):
            raise VcrayError(f"{self.location} has lost {name}. Run its command again.")
        return self._store.read(file)

    def damage(self, name: str) -> VcrayError:
        """The error for a file that cannot be made sense of."""
        return damage_at(join(self.location, name))

    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file."""
        self._store.write(join(self.location, name), content)

    def read_table(self, name: str) -> pa.Table:
        """The table in NAME.parquet."""
        content = self.read(f"{name}.parquet")
        try:
            return decoded(content)
        except DAMAGE:
            raise self.damage(f"{name}.parquet") from None

    def write_table(self, name: str, table: pa.Table) -> None:
        """Create or replace NAME.parquet."""
        self.write(f"{name}.parquet", encoded(table))
