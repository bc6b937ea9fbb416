"""Writing a score run: Parquet files in one folder, each of them always whole.

While a metric is being added, the files have its column empty, and the completed rows gather in
hidden parts. So a reader finds one table with each image once, even after a kill.
"""

import hashlib
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vcray.errors import StorageError, SupersededError
from vcray.progress import say
from vcray.storage.claim import Claim
from vcray.storage.file import File, join
from vcray.storage.output import open_output
from vcray.storage.parquet import DAMAGE, decoded, encoded
from vcray.storage.record import RunRecord
from vcray.storage.scores import ARCHIVE_INDEX, HEAD_FILE, SCHEMA, TABLE_FILE
from vcray.storage.stores import read_if_there, store_of
from vcray.system.threads import map_ahead

_IDENTITY = {"source", "image", "image_id", "size", "version", "away"}
_IN_EVERY_FILE = {*_IDENTITY, "error"} - {"away"}
_COMPLETED = "_completed"

_OWN = re.compile(
    TABLE_FILE.pattern + r"|_completed-[0-9a-f]{16}|_head-\w+\.json|" + re.escape(ARCHIVE_INDEX)
)
_ROWS_PER_FILE, _ROWS_PER_GROUP = 4_000_000, 250_000
_SECONDS_BETWEEN_PARTS = 4
_THREADS = 16


class ScoreFolder:
    """One run's files. A file is named after its content, so writing it twice changes nothing."""

    def __init__(self, location: str, *, overwrite: bool = False) -> None:
        self.location = location
        self.record, found = open_output(location, "score", _OWN, overwrite=overwrite)
        self.claim = Claim(location, self.record)
        self._store = store_of(location)
        self._files = {file.name: file for file in found}
        self._tables: dict[str, pa.Table] = {}
        self._columns: dict[str, list[str]] = {}
        self._damaged: set[str] = set()
        self._completed: list[pa.Table] = []
        self.schema = SCHEMA
        """The columns of the run to come, once its caller has named them."""

    @property
    def needs_repair(self) -> bool:
        """Whether a file that was loaded is damaged, or has other columns than it should."""
        return bool(self._damaged or self._with_other_columns())

    @property
    def completed(self) -> pa.Table:
        """The rows that `complete` was given."""
        return self._joined(self._completed)

    def has_column(self, name: str) -> bool:
        """Whether any file that was loaded has it."""
        return any(name in columns for columns in self._columns.values())

    def load(self) -> pa.Table:
        """Read every row that is stored. A column that it lacks is null."""
        files = [file for name, file in self._files.items() if name.endswith(".parquet")]
        hidden = [file for name, file in self._files.items() if name.startswith(_COMPLETED)]
        tables = list(map_ahead(self._read, files, _THREADS))
        completed = list(map_ahead(self._read, hidden, _THREADS))
        for name in sorted(self._damaged):
            say(f"{self._files.pop(name).location} is damaged, so its images are scored again.")
        rows = left = _with_completed(self._joined(tables), completed)
        for file, table in zip(files, tables, strict=True):
            self._tables[file.name], left = left[: len(table)], left[len(table) :]
        return rows

    def begin(self, record: RunRecord, *, afresh: bool) -> None:
        """Mark the run as under way. Old files go first, never to lie under new settings."""
        if afresh and self.record:
            self.claim.write(self.record.model_copy(update={"finished": False}))
            self._delete_where(lambda name: name != ARCHIVE_INDEX)
        self.claim.write(record)
        # An earlier command wrote these while this one read. Their images are to be scored again.
        self._delete_where(lambda name: name.startswith("part-") and name not in self._files)
        self._delete(self._damaged)
        for name in self._with_other_columns():  # Under its old name, so in one step.
            self._write(name, self._encoded(self._tables[name]))

    def keep(self, wanted: NDArray[np.bool_], now: pa.Table) -> None:
        """Keep only these loaded rows, so that no reader meets an image twice.

        `now` has a row for each of them, with the columns that may have changed.
        """
        for name, table in list(self._tables.items()):
            chosen, wanted = wanted[: len(table)], wanted[len(table) :]
            kept = table if chosen.all() else table.filter(chosen)
            for column in now.column_names:
                kept = _with_column(kept, column, now[column][: len(kept)])
            now = now[len(kept) :]
            if len(kept) == len(table):
                self._tables[name] = kept
                continue
            if len(kept):
                self.add(kept)
            self._delete([name])

    def add(self, rows: pa.Table) -> None:
        """Publish rows as a part."""
        name = self._publish("part", rows)
        try:
            self.claim.confirm()
        except SupersededError:  # In an outage, the write may have come after the other's merge.
            self._store.delete(join(self.location, name))
            raise

    def complete(self, rows: pa.Table) -> None:
        """Store rows that are to replace kept ones, with more metrics, at the merge."""
        content = self._encoded(rows)
        self._write(_named(_COMPLETED, content), content)
        self._completed.append(rows)

    @contextmanager
    def writer(self, *, completes: bool = False) -> Iterator[Callable[[pa.Table], None]]:
        """Collect rows into a part every few seconds, and once more however the block ends."""
        waiting: list[pa.Table] = []
        due = time.monotonic()

        def flush() -> None:
            if len(rows := self._joined(waiting)):
                (self.complete if completes else self.add)(rows)
            waiting.clear()

        def write(rows: pa.Table) -> None:
            nonlocal due
            waiting.append(rows)
            if time.monotonic() >= due:
                flush()
                due = time.monotonic() + _SECONDS_BETWEEN_PARTS

        try:
            yield write
        except BaseException:
            with suppress(StorageError, SupersededError):
                flush()
            raise
        flush()

    def take_rows(self) -> pa.Table:
        """All rows in order, which this then no longer holds."""
        rows = _with_completed(self._joined(self._tables.values()), self._completed)
        self._tables.clear()
        self._completed.clear()
        order = pc.sort_indices(rows["source"])
        for number, field in enumerate(self.schema):  # One at a time, to hold one copy of the rest.
            rows = rows.set_column(number, field, rows[number].take(order))
        return rows

    def merge(self) -> pa.Table:
        """Put all rows in a few files, in order. Old files go only once the new ones are there."""
        rows = self.take_rows()
        merged = {
            self._publish(f"scores-{number:05}", rows.slice(start, _ROWS_PER_FILE))
            for number, start in enumerate(range(0, len(rows), _ROWS_PER_FILE))
        }
        staying = {*merged, ARCHIVE_INDEX, *map(HEAD_FILE.format, self.schema.names)}
        self._delete_where(lambda name: name not in staying)
        return rows

    def find_head(self, metric: str) -> str | None:
        """The location of the run's copy of a metric's head, if it has one."""
        file = self._files.get(HEAD_FILE.format(metric))
        return file.location if file else None

    def write_head(self, metric: str, content: bytes) -> None:
        """Keep a copy, so that the run can be extended wherever the head's own file has gone."""
        self._write(HEAD_FILE.format(metric), content)

    def write_archive_index(self, content: bytes) -> None:
        """Keep the lists of the input archives for the next run."""
        self._store.write(join(self.location, ARCHIVE_INDEX), content)

    def _joined(self, tables: Iterable[pa.Table]) -> pa.Table:
        chosen = (table.select(self.schema.names) for table in tables)
        return pa.concat_tables([self.schema.empty_table(), *chosen])

    def _encoded(self, rows: pa.Table) -> bytes:
        return encoded(rows.select(self.schema.names), _ROWS_PER_GROUP)

    def _with_other_columns(self) -> list[str]:
        loaded = self._tables.keys() & self._columns.keys()
        return [name for name in loaded if self._columns[name] != self.schema.names]

    def _read(self, file: File) -> pa.Table:
        """No rows, if it is damaged or has been lost since the folder was listed."""
        content = read_if_there(file.location) or b""
        with suppress(*DAMAGE):
            table = decoded(content)
            if set(columns := table.column_names) >= _IN_EVERY_FILE:
                for field in self.schema:
                    if field.name not in columns:
                        table = table.append_column(field, pa.nulls(len(table), field.type))
                table = table.select(self.schema.names).cast(self.schema)
                self._columns[file.name] = columns
                return table
        self._damaged.add(file.name)
        return self.schema.empty_table()

    def _publish(self, prefix: str, rows: pa.Table) -> str:
        content = self._encoded(rows)
        name = f"{_named(prefix, content)}.parquet"
        if name not in self._files:
            self._write(name, content)
        self._tables[name] = rows
        return name

    def _write(self, name: str, content: bytes) -> None:
        self.claim.confirm()
        self._store.write(join(self.location, name), content)
        self._files[name] = File(join(self.location, name))

    def _delete_where(self, is_unwanted: Callable[[str], bool]) -> None:
        _, present = open_output(self.location, "score", _OWN, overwrite=True)
        self._delete(file.name for file in present if is_unwanted(file.name))

    def _delete(self, names: Iterable[str]) -> None:
        def delete(name: str) -> None:
            self._store.delete(join(self.location, name))
            self._files.pop(name, None)
            self._tables.pop(name, None)

        if unwanted := list(names):
            self.claim.confirm()
            list(map_ahead(delete, unwanted, _THREADS))


def _with_column(rows: pa.Table, name: str, values: pa.ChunkedArray) -> pa.Table:
    return rows.set_column(rows.column_names.index(name), name, values)


def _named(prefix: str, content: bytes) -> str:
    return f"{prefix}-{hashlib.sha256(content).hexdigest()[:16]}"


def _with_completed(rows: pa.Table, parts: list[pa.Table]) -> pa.Table:
    """The rows, with the scores of the fullest part that has the same image unchanged.

    A failure replaces no score: the next run tries again.
    """
    if not parts:
        return rows
    scores = [name for name in rows.column_names if name not in _IDENTITY]
    parts = sorted(parts, key=lambda part: -sum(part[n].null_count < len(part) for n in scores))
    completed = pa.concat_tables(part.filter(part["error"].is_null()) for part in parts)
    place = pc.index_in(rows["source"], completed["source"])
    is_same = pc.and_(
        *(pc.equal(rows[name], completed[name].take(place)) for name in ("size", "version"))
    ).fill_null(False)
    for name in scores:
        values = pc.if_else(is_same, completed[name].take(place), rows[name])
        rows = _with_column(rows, name, values)
    return rows
