"""Plan, write what is missing, and finish with the small files."""

import hashlib
import json
import posixpath
import time
from collections.abc import Iterator
from itertools import chain

from vcray.pipelines.select.annotations import filtered_annotations
from vcray.pipelines.select.folder import check_output, put
from vcray.pipelines.select.keep_format.picked import Picked, score_columns, sort_picked
from vcray.pipelines.select.keep_format.plan import Plan
from vcray.pipelines.select.keep_format.tasks import Task
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.settings import KeepFormatSettings
from vcray.pipelines.session import say_starting
from vcray.progress import progress, say
from vcray.storage.file import below, join
from vcray.storage.local import UNFINISHED
from vcray.storage.record import RunRecord, record_of
from vcray.storage.stores import store_of
from vcray.system.threads import cores, map_ahead

_BYTES_WORTH_RAY = 4 << 30
_MOST_THREADS, _MOST_NOTES = 4, 5


def write_data_set(
    selection: Selection,
    folder: str,
    record: RunRecord,
    coco: str | None,
    settings: KeepFormatSettings,
) -> None:
    """The same selection gives the same files, so a rerun keeps those that are there."""
    started = time.monotonic()
    picked = sort_picked(selection)
    layout = "kept shards" if settings.keep_shards else "even shards"
    record = record.model_copy(update={"digests": {layout: _digest(selection, picked)}})
    check_output(folder, record)
    plan = Plan(selection.run, picked, keep_shards=settings.keep_shards)
    if coco:
        annotations = filtered_annotations(coco, selection.table, score_columns(selection))
        plan.files[_name_of_annotations(coco, plan.data.root)] = annotations
    record.write(folder)

    written, notes = _written(folder), plan.notes()
    with progress(len(picked.rows), "images") as advance:

        def missing() -> Iterator[Task]:
            for task in plan.tasks():
                if left := task.without(written):
                    yield left
                else:
                    advance(task.images)

        for images, more in _write(missing(), plan, folder, settings):
            advance(images)
            notes += more
    for name, content in plan.files.items():
        put(folder, name, content)
    record.finish({"images": len(picked.rows)}, {"copy": time.monotonic() - started}).write(folder)
    for note in sorted(notes, key=lambda note: "damaged" not in note)[:_MOST_NOTES]:
        say(note)
    if len(notes) > _MOST_NOTES:
        say(f"There are {len(notes) - _MOST_NOTES:,} more such notes.")


def _digest(selection: Selection, picked: Picked) -> str:
    """The output's names and shards also depend on the inputs, and on what was not picked."""
    deciding = [picked.digest, list(record_of(selection.run).inputs), picked.counts]
    return hashlib.sha256(json.dumps(deciding).encode()).hexdigest()


def _written(folder: str) -> set[str]:
    """The names of the files that are there. What a killed command left half done is removed."""
    names, store = set(), store_of(folder)
    for file in store.walk(folder):
        if file.name.startswith(UNFINISHED):
            store.delete(file.location)
        else:
            names.add(below(folder, file.location))
    return names


def _write(
    tasks: Iterator[Task], plan: Plan, folder: str, settings: KeepFormatSettings
) -> Iterator[tuple[int, list[str]]]:
    """A small job is done before Ray would have started."""
    if not (first := next(tasks, None)):
        return iter(())
    tasks = chain([first], tasks)
    if settings.address or (plan.bytes_to_read > _BYTES_WORTH_RAY and settings.workers != 1):
        say_starting("to write the data set")
        from vcray.pipelines.select.keep_format.on_ray import write_on_ray

        return write_on_ray(tasks, first.reads, folder, settings.address, settings.workers)
    threads = settings.workers or min(cores(), _MOST_THREADS)
    return map_ahead(
        lambda task: (task.images, task.write(folder)), tasks, threads, room=threads + 1
    )


def _name_of_annotations(location: str, root: str) -> str:
    """Its own if it lies in the data set, and else where COCO has it."""
    if location.startswith(join(root, "")) and "!/" not in location:
        return below(root, location)
    return f"annotations/{posixpath.basename(location)}"
