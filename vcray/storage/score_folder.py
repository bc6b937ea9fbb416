"""A score run's folder, as the driver sees it: which files it has, and whose turn it is."""

import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

import pyarrow as pa
from numpy.typing import ArrayLike

from vcray.errors import StorageError
from vcray.storage import local
from vcray.storage.blocks import Block
from vcray.storage.claim import Claim
from vcray.storage.file import File, join
from vcray.storage.local import UNFINISHED
from vcray.storage.output import files_in, open_output, remove
from vcray.storage.parquet import encoded
from vcray.storage.record import RunRecord
from vcray.storage.score_files import HIDDEN_FILE, Survey, Writer, conformed, generation, survey
from vcray.storage.scores import HEAD_FILE, SCHEMA, TABLE_FILE
from vcray.storage.stores import find, is_remote, store_of
from vcray.storage.tar_lists import OLD_TAR_LISTS, TAR_LISTS
from vcray.system.threads import map_ahead

_ROWS = re.compile(f"{TABLE_FILE.pattern}|{HIDDEN_FILE.pattern}")
_OWN = re.compile(rf"{_ROWS.pattern}|_head-\w+\.json|{re.escape(OLD_TAR_LISTS)}")
_BYTES_IN_MEMORY = 4 << 20
_FILES_A_TASK, _BYTES_A_TASK = 1000, 256 << 20


class Map(Protocol):
    """As `map`, in any order: on the workers if the job is large, and else in this process."""

    def __call__(
        self, function: Callable[[Any], Any], items: list[Any], *, is_large: bool
    ) -> Iterable[Any]:
        """The results."""


def _map_here(function: Callable[[Any], Any], items: list[Any], **_: bool) -> Iterable[Any]:
    return map(function, items)


class Scratch:
    """Where one command keeps its listing and its plans. A little stays in the driver's memory."""

    def __init__(self, location: str, room: int = 0) -> None:
        self.location, self._room = location, room

    def __reduce__(self) -> tuple[type["Scratch"], tuple[str]]:
        """A worker has no room, since its blocks would all come to the driver."""
        return Scratch, (self.location,)

    def put(self, rows: pa.Table, extra: ArrayLike = 0, precedence: float = 0) -> Block:
        """Keep rows until the command ends."""
        content = encoded(rows)
        file = File(join(self.location, uuid.uuid4().hex), len(content))
        self._room -= len(content)
        if self._room < 0:
            store_of(self.location).write(file.location, content)
            content = b""
        return Block.of(file, rows["source"], extra, content=content, precedence=precedence)


class ScoreFolder:
    """One run's files. Leaving its `with` block removes the scratch."""

    def __init__(self, location: str, spread: Map = _map_here, *, overwrite: bool = False) -> None:
        self.location, self.spread = location, spread
        self.record, self._found = _open(location, overwrite)
        self.files = [f for f in self._found if _ROWS.fullmatch(f.name) and not overwrite]
        """Those with rows that the run goes on from."""
        mark = uuid.uuid4().hex
        self.scratch = Scratch(join(location, UNFINISHED + mark), _BYTES_IN_MEMORY)
        newest = max([1, *map(generation, self.files)])
        self.writer = Writer(location, Claim(location, self.record), SCHEMA, mark[:16], newest + 1)

    def __enter__(self) -> "ScoreFolder":
        """Itself."""
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """What stays, as in an outage, goes with the next command."""
        if not isinstance(error, StorageError):
            with suppress(OSError, StorageError):
                self._remove_scratch(File(self.scratch.location, is_folder=True))

    def each(self, function: Callable[[File], Any], files: list[File]) -> Iterator[Any]:
        """The function's value for each of these files, in any order."""
        groups: list[list[File]] = []
        held = _BYTES_A_TASK
        for file in files:
            if held >= _BYTES_A_TASK or len(groups[-1]) == _FILES_A_TASK:
                groups.append([])
                held = 0
            groups[-1].append(file)
            held += file.size
        for values in self.spread(partial(_each, function), groups, is_large=len(groups) > 4):
            yield from values

    def survey(self) -> list[Survey]:
        """What each of `files` holds."""
        return sorted(self.each(survey, self.files))

    def begin(self, record: RunRecord, *, afresh: bool) -> None:
        """Claim the folder. Old files go first, never to lie under new settings."""
        if afresh and self.record:
            self.writer.claim.write(self.record.model_copy(update={"finished": False}))
            self.delete(file for file in self._present() if file.name != OLD_TAR_LISTS)
        self.writer.claim.write(record)
        # An earlier command wrote these while this one planned. Their images are scored again.
        known = {file.name for file in self.files}
        parts = (f for f in self._present() if f.name.startswith(("part-", "_completed-")))
        self.delete(file for file in parts if file.name not in known)

    def set_columns(self, schema: pa.Schema, surveys: list[Survey]) -> list[Survey]:
        """Give all files of the table the same columns, so that a reader finds one table."""
        self.writer = self.writer._replace(schema=schema)
        others = [s.file for s in surveys if s.columns != schema.names and not generation(s.file)]
        changed = {s.file: s for s in self.each(partial(_with_columns, self.writer), others)}
        return [changed.get(each.file, each) for each in surveys]

    def drop_other_parts(self, known: Iterable[Block]) -> None:
        """Remove what a worker of this command published just before it died, and never told."""
        names, mark = {block.file.name for block in known}, self.writer.mark
        self.delete(f for f in self._present() if mark in f.name and f.name not in names)

    def keep_only(self, compacted: list[File]) -> None:
        """Once these hold every row. The latest rows go last, should this be cut short."""
        heads = map(HEAD_FILE.format, self.writer.schema.names)
        staying = {*(file.name for file in compacted), OLD_TAR_LISTS, *heads}
        others = [file for file in self._present() if file.name not in staying]
        for age in sorted(set(map(generation, others))):
            self.delete(file for file in others if generation(file) == age)
        for file in self._found:
            if file.is_folder and file.name.startswith(UNFINISHED):
                self._remove_scratch(file)
        self.files = sorted(compacted)

    def delete(self, files: Iterable[File]) -> None:
        """Remove files, unless another command has taken the folder over."""
        names = [file.location for file in files]
        groups = [names[at : at + _FILES_A_TASK] for at in range(0, len(names), _FILES_A_TASK)]
        list(self.spread(self.writer.delete, groups, is_large=len(groups) > 20))

    def sample(self) -> dict[str, File]:
        """A file by which a worker can tell that it has this very folder, if that is local."""
        if is_remote(self.location):
            return {}
        local.write(probe := join(self.scratch.location, "sample"), b"")
        return {self.location: find(probe)}

    def find_head(self, metric: str) -> str | None:
        """The location of the run's copy of a metric's head, if it has one."""
        return next((f.location for f in self._found if f.name == HEAD_FILE.format(metric)), None)

    def _present(self) -> list[File]:
        return [file for file in _open(self.location, True)[1] if not file.is_folder]

    def _remove_scratch(self, folder: File) -> None:
        with suppress(FileNotFoundError):
            store = store_of(folder.location)
            list(map_ahead(store.delete, [file.location for file in files_in([folder])], 32))
            remove(folder)


def _open(location: str, overwrite: bool) -> tuple[RunRecord | None, list[File]]:
    return open_output(location, "score", _OWN, frozenset({TAR_LISTS}), overwrite=overwrite)


def _each(function: Callable[[File], Any], files: list[File]) -> list[Any]:
    are_small = sum(file.size for file in files) < len(files) << 20
    return list(map_ahead(function, files, 16 if are_small else 2))


def _with_columns(writer: Writer, file: File) -> Survey:
    return survey(writer.rewrite(file, partial(conformed, schema=writer.schema)))
