"""A selection: pick some of a run's images, and write them as the output's name says."""

import os
from collections.abc import Callable
from dataclasses import replace

from vcray.complexity.metrics import leading_first
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.names import suffix
from vcray.errors import UsageError
from vcray.pipelines.select.annotations import filtered_annotations
from vcray.pipelines.select.copies import copy_images
from vcray.pipelines.select.ranked import pick_by_rank
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.settings import KeepFormatSettings, SelectSettings
from vcray.storage.export import TABLE_SUFFIXES, check_new_file, write_rows
from vcray.storage.ranked_scores import ranked_scores
from vcray.storage.record import RunRecord
from vcray.storage.spool import Spool
from vcray.storage.stores import PathLike, locate, store_of
from vcray.storage.streams import new_file

_FILES = (".txt", ".json", *TABLE_SUFFIXES)


def select_run(
    run: PathLike,
    output: PathLike | None,
    settings: SelectSettings,
    keeping: KeepFormatSettings,
    *,
    coco: PathLike | None,
    table: PathLike | None,
    describe: Callable[[Selection], dict[str, bytes]],
) -> Selection:
    """Pick, and write to `output` if there is one. `describe` gives a folder's further files."""
    target = None if output is None else locate(output)
    kind = _kind_of_output(output, coco, keeping)
    if target and kind in _FILES:
        check_new_file(target)
    selection = _pick(locate(run), settings, None if table is None else locate(table))

    if target and kind == "folder":
        inputs = {selection.run: selection.pool}
        record = RunRecord(kind="select", settings=selection.settings.model_dump(), inputs=inputs)
        if keeping.keep_format:
            from vcray.pipelines.select.keep_format.run import write_data_set

            write_data_set(selection, target, record, locate(coco) if coco else None, keeping)
            return selection
        index = ArchiveIndex(selection.run)
        copied = copy_images(selection.table, index, target, record, describe(selection))
        return replace(selection, rows=Spool.of(copied))
    if target and coco is not None:
        store_of(target).write(target, filtered_annotations(locate(coco), selection.table))
    elif target:
        with new_file(target) as file:
            if kind == ".txt":
                file.writelines(map(str.encode, selection.lines()))
            else:
                write_rows(file, target, selection.rows.schema, selection.rows)
    return selection


def _pick(run: str, settings: SelectSettings, table: str | None) -> Selection:
    with ranked_scores(run, with_away=False) as scores:
        if not settings.by and not settings.metric:
            settings = settings.model_copy(update={"metric": leading_first(scores.metrics)[0]})
        settings.check_design(has_table=table is not None)
        if settings.by or settings.match:
            from vcray.pipelines.select.matched import pick_matched  # It loads Numba.

            selection = pick_matched(scores, settings, table)
        else:
            selection = pick_by_rank(scores, settings)
    away = f" Passed over {scores.away:,} that were away at the last run." if scores.away else ""
    return replace(selection, summary=selection.summary + away)


def _kind_of_output(
    output: PathLike | None, coco: PathLike | None, keeping: KeepFormatSettings
) -> str | None:
    """One of `_FILES`, or `folder`."""
    if keeping.keep_format:
        if output is None or _is_file(output):
            raise UsageError("--keep-format writes a data set into a folder. Give -o FOLDER/.")
        return "folder"
    if keeping != KeepFormatSettings():
        raise UsageError("--keep-shards, --address and --workers go with --keep-format.")
    kind = None
    if output is not None:
        kind = suffix(os.fspath(output)) if _is_file(output) else "folder"
        if kind not in (*_FILES, "folder"):
            raise UsageError(
                f"{os.fspath(output)} should end in {', '.join(_FILES)}, or in / for a folder."
            )
    if (kind == ".json") != (coco is not None):
        raise UsageError(
            "--coco ANNOTATIONS.json and -o NEW.json go together. For the images too, give "
            "--keep-format. For JSON Lines, give --json."
        )
    return kind


def _is_file(output: PathLike) -> bool:
    return suffix(os.fspath(output)).replace(".", "").isalpha() and not os.path.isdir(output)
