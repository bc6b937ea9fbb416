"""One piece of the output: a shard, a zip, or some files to copy. It runs anywhere, and again."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.subsets.arrow import write_arrow
from vcray.datasets.subsets.folders import write_zip
from vcray.datasets.subsets.parquet import name_beside, table_beside, write_parquet
from vcray.datasets.subsets.picks import Picks
from vcray.datasets.subsets.webdataset import write_tar
from vcray.errors import ChangedError, VcrayError
from vcray.pipelines.select.folder import place_in, put
from vcray.pipelines.select.unchanged import unchanged_entries
from vcray.storage.file import File
from vcray.storage.parquet import encoded
from vcray.storage.stores import store_of
from vcray.storage.streams import new_file
from vcray.system.threads import map_ahead

_THREADS = 8


class Rewrite(NamedTuple):
    """An archive to write. Once it is there, it is whole, and so is any table beside it."""

    name: str
    parts: list[Picks]

    @property
    def images(self) -> int:
        """How many of the picked images it holds."""
        return sum(len(picks.rows) for picks in self.parts)

    @property
    def reads(self) -> str:
        """One of its inputs."""
        return self.parts[0].file.location

    def without(self, written: set[str]) -> "Rewrite | None":
        """What is left to do."""
        return None if self.name in written else self

    def write(self, folder: str) -> list[str]:
        """Gives notes for the user."""
        for file, rows in self.parts:
            unchanged_entries(rows.filter(pc.field("version") != file.version), ArchiveIndex())
        kind, notes = kind_by_suffix(self.name), []
        with new_file(place_in(folder, self.name)) as output:
            if kind == "parquet":
                write_parquet(output, self.parts)
            elif kind == "arrow":
                write_arrow(output, self.parts)
            elif kind == "zip":
                notes = write_zip(output, *self.parts)
            else:
                notes = write_tar(output, self.name, self.parts)
                if table := table_beside(self.parts, notes):
                    location = place_in(folder, name_beside(self.name))
                    store_of(folder).write(location, encoded(table))
            for file, _ in self.parts:
                if store_of(file.location).stat(file.location) != file:
                    raise VcrayError(f"{file.location} changed while it was being read. Try again.")
        return notes


class Copy(NamedTuple):
    """Files to copy, by their names in the output."""

    files: dict[str, File]
    images: int
    touched: pa.Table
    """The rows of those images whose files are not of the version that was scored."""

    @property
    def reads(self) -> str:
        """One of its inputs."""
        return next(iter(self.files.values())).location

    def without(self, written: set[str]) -> "Copy | None":
        """What is left to do."""
        files = {name: file for name, file in self.files.items() if name not in written}
        return self._replace(files=files) if files else None

    def write(self, folder: str) -> list[str]:
        """Gives no notes."""
        unchanged_entries(self.touched, ArchiveIndex())
        copies = map_ahead(lambda n: put(folder, n, read(self.files[n])), self.files, _THREADS)
        list(copies)
        return []


Task = Rewrite | Copy


def read(file: File) -> bytes:
    """A file as it was listed."""
    try:
        return store_of(file.location).read_listed(file)
    except ChangedError as error:
        raise VcrayError(str(error)) from None
    except OSError as error:
        raise VcrayError(f"Cannot read {file.location}: {error.strerror or error}.") from error
