"""An output folder: what in it is vcray's, and whether a new run may use it."""

import re

from vcray.errors import DifferentRunError, VcrayError
from vcray.storage.file import File
from vcray.storage.local import UNFINISHED
from vcray.storage.nesting import SELECTION, refuse_inside_run
from vcray.storage.record import DAMAGED, RECORD, RunRecord
from vcray.storage.stores import store_of

_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_DRAFT = re.compile(UNFINISHED + "[0-9a-f]{32}")


def check_folder(folder: str) -> bool:
    """Refuse a file in an output folder's place. The value is whether the folder is there."""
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
