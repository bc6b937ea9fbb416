"""An output folder, and the rules of a rerun, which are the same for every stage.

The same command goes on from where it was. Other settings, or inputs with other content, are
refused unless the user asks to overwrite. Only files that vcray wrote are ever removed.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator

from vcray.errors import DifferentRunError, VcrayError
from vcray.settings import Settings
from vcray.storage.claim import Claim
from vcray.storage.file import File, join
from vcray.storage.local import UNFINISHED
from vcray.storage.nesting import SELECTION, refuse_inside_run
from vcray.storage.record import DAMAGED, RECORD, RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import PathLike, is_remote, require_writable, store_of

LOGS = "_tensorboard"
"""The folder of a run's losses."""
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_DRAFT = re.compile(UNFINISHED + "[0-9a-f]{32}")


class Output(RunFolder):
    """Making one only reads. A worker may be sent it after `begin`, and write through it.

    `own` matches the names of the files and folders that this kind of run writes. A stage that
    gives no `settings` compares them itself.
    """

    def __init__(
        self,
        path: PathLike,
        kind: str,
        own: re.Pattern[str],
        settings: Settings | None,
        overwrite: bool,
        folders: frozenset[str] = frozenset(),
    ) -> None:
        super().__init__(path)
        self.kind, self._own, self._folders = kind, own, folders
        self._settings = settings.model_dump() if settings else {}
        self.found, ours = open_output(self.location, kind, own, folders, overwrite=overwrite)
        self.claim = Claim(self.location, self.found)
        self.is_new = not any(map(_holds_work, ours))  # Then it stands in nobody's way.
        self.earlier = None if overwrite or self.is_new else self.found
        """The record of the run that this one continues."""
        self.files = {file.name for file in ours if self.earlier}
        if self.earlier and settings:
            before = type(settings).of(**self.earlier.settings)
            refuse_differences(self.location, settings.differences(before))

    def expect(self, inputs: dict[str, int], digests: dict[str, str]) -> None:
        """Name the inputs, and refuse if an earlier run had other content in them."""
        self.record = RunRecord(
            kind=self.kind, settings=self._settings, inputs=inputs, digests=digests
        )
        before = self.earlier.digests if self.earlier else digests
        changed = [name for name, value in digests.items() if before.get(name) != value]
        refuse_differences(self.location, [f"its {name} has changed" for name in changed])

    def is_finished(self, *results: str) -> bool:
        """Whether the earlier run ended, and these files of it are still there."""
        return bool(self.earlier and self.earlier.finished and self.files >= set(results))

    def begin(self, record: RunRecord | None = None) -> None:
        """Old results go before the new record comes, so that a kill never mixes two runs."""
        self.record = record or self.record
        if self.found and not self.earlier:
            self.claim.write(self.found.model_copy(update={"finished": False}))
            self._clear(self._own)
        self.claim.write(self.record)

    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file, unless another command has taken the folder over."""
        self.claim.confirm()
        super().write(name, content)

    def delete(self, name: str) -> None:
        """Remove a file or a folder, unless another command has taken the folder over."""
        self.claim.confirm()
        if file := self._store.stat(join(self.location, name)):
            remove(file)

    def finish(self, counts: dict[str, int], timings: dict[str, float], scratch: str = "") -> None:
        """Mark the run as ended, and then remove the files whose names match `scratch`."""
        self.claim.write(self.record.finish(counts, timings))
        self._clear(re.compile(scratch))

    def _clear(self, names: re.Pattern[str]) -> None:
        _, ours = open_output(self.location, self.kind, self._own, self._folders, overwrite=True)
        for file in ours:
            if names.fullmatch(file.name) or _DRAFT.fullmatch(file.name):
                remove(file)


def _holds_work(place: File) -> bool:
    """Losses alone are no work to keep, and nor is a folder with only empty files."""
    return place.name != LOGS and (not place.is_folder or any(f.size for f in files_in([place])))


def files_in(places: Iterable[File]) -> Iterator[File]:
    """These files, and those below these folders."""
    for place in places:
        yield from store_of(place.location).walk(place.location) if place.is_folder else [place]


def remove(place: File) -> None:
    """Delete a file, or a folder and all in it. Of a link, only the link goes."""
    location = place.location
    if is_remote(location):
        for file in list(files_in([place])):
            store_of(location).delete(file.location)
    elif place.is_folder and not os.path.islink(location):
        shutil.rmtree(location)
    else:
        store_of(location).delete(location)


def check_folder(folder: str) -> bool:
    """Refuse a file in an output folder's place. The value is whether the folder is there."""
    require_writable(folder)
    place = store_of(folder).stat(folder)
    if place and not place.is_folder:
        raise VcrayError(f"{folder} is a file. The output is a folder: choose another name.")
    return place is not None


def open_output(
    folder: str,
    kind: str,
    own: re.Pattern[str],
    folders: frozenset[str] = frozenset(),
    *,
    overwrite: bool = False,
) -> tuple[RunRecord | None, list[File]]:
    """The record of an earlier run of this kind, if any, and its other files: those named as `own`.

    Refuses a folder where results would be mixed with anything else. Writes nothing.
    The `folders` in it are runs of their own, which may have come first.
    To `overwrite`, a record that cannot be read is taken for a run of this kind, as `DAMAGED`.
    """
    files = store_of(folder).children(folder) if check_folder(folder) else []
    has_record = any(file.name == RECORD for file in files)
    record = RunRecord.find(folder, or_damaged=overwrite) if has_record else None
    if record and record.kind not in (kind, DAMAGED.kind):
        raise VcrayError(f"{folder} holds a run of {record.kind}. Choose another output folder.")
    if not has_record:
        refuse_inside_run(folder, "export" if kind == SELECTION else "run")

    ours = [f for f in files if _DRAFT.fullmatch(f.name) or (record and own.fullmatch(f.name))]
    others = {file.name for file in files} - {file.name for file in ours} - _LITTER - {RECORD}
    others -= {file.name for file in files if file.is_folder} & folders
    # Beside a run, a user's notes do no harm, but a table would be read as part of it.
    is_run = record and (record.kind == kind or ours or folders & {file.name for file in files})
    in_the_way = sorted(name for name in others if not is_run or name.endswith(".parquet"))
    if in_the_way:
        raise VcrayError(
            f"{folder} holds files that vcray did not write, such as {in_the_way[0]}. "
            "Choose an empty folder or a new one."
        )
    return record, ours


def refuse_differences(
    folder: str, differences: list[str], error: type[VcrayError] = DifferentRunError
) -> None:
    """Stop if anything sets this run apart from the one in the folder."""
    if differences:
        more = f"; and {len(differences) - 5:,} more" if len(differences) > 5 else ""
        raise error(
            f"{folder} holds a different run: {'; '.join(differences[:5])}{more}.\n"
            "Repeat the earlier command, choose another output folder, or give --overwrite."
        )
