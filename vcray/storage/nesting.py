"""Runs among other files: nothing is written into one, and a walk leaves out selections."""

import json
from collections.abc import Iterator
from itertools import islice

from vcray.errors import UsageError
from vcray.progress import say
from vcray.storage.file import File, below, join
from vcray.storage.record import RECORD
from vcray.storage.stores import is_remote, read_if_there, require_writable, store_of
from vcray.versioned_json import DAMAGE

SELECTION = "select"
# The folder in a run of each kind that takes runs, or pages. A study takes runs anywhere.
_PLACES = {("study", "report"): "reports/", ("study", "run"): "", ("grid", "run"): "models/"}
_FILES_AT_ONCE = 1000


def refuse_inside_run(location: str, what: str = "export") -> None:
    """Arrow and Athena take every file below a run's folder, at any depth, for part of its table.

    `what` is an `export`, a `report` or a new `run`. Readers pass over names that start with an
    underscore, which is where a run keeps its own report and its work in progress.
    """
    require_writable(location)
    for folder in _folders_above(location):
        if (kind := _kind_of_run(folder)) in (None, SELECTION):
            continue
        name, place = below(folder, location), _PLACES.get((str(kind), what))
        if (place is not None and name.startswith(place)) or (what != "export" and name[0] == "_"):
            return
        raise UsageError(
            f"{location} lies inside {folder}, and would be read as part of the run there. "
            "Choose a place outside that folder."
        )


def walk_outside_selections(root: str) -> Iterator[File]:
    """Every file below a folder, but for those in a folder below it that `select` has filled."""
    files, examined, selections = store_of(root).walk(root), set[str](), list[str]()
    while batch := list(islice(files, _FILES_AT_ONCE)):
        # A folder's files come together. So its record is in this batch, or was in an earlier
        # one, or else the batch ends inside the folder: no other folder costs a request.
        folders = {file.location.rpartition("/")[0] for file in batch if file.name == RECORD}
        folders.update(_folders_above(batch[-1].location))
        for folder in sorted(folders - examined):
            if len(folder) > len(root) and _kind_of_run(folder) == SELECTION:
                say(f"Passing over the selection in {folder}. Name that folder to score it.")
                selections.append(join(folder, ""))
        examined |= folders
        starts = tuple(selections)
        yield from (file for file in batch if not file.location.startswith(starts))


def _folders_above(location: str) -> Iterator[str]:
    """The nearest first, up to the bucket or the root of the disk."""
    while location.count("/") > (2 if is_remote(location) else 0):
        location = location.rpartition("/")[0]
        yield location or "/"


def _kind_of_run(folder: str) -> str | None:
    """A run whose record is damaged is still a run. Another program's `_run.json` makes none."""
    try:
        content = read_if_there(join(folder, RECORD))
    except OSError:  # As where a role may use only one prefix of a bucket.
        return None
    try:
        fields = json.loads(b"{}" if content is None else content)
        return str(fields["kind"]) if "vcray_version" in fields else None
    except DAMAGE:
        return "unknown"
