"""A selection: rank a run's images, pick some, and write them as the output's name says."""

import os
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from vcray.complexity.picking import Places, spread_over_range
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.names import suffix
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.select.annotations import filtered_annotations
from vcray.pipelines.select.copies import copy_images
from vcray.pipelines.select.settings import SelectSettings, amount_of
from vcray.storage.export import TABLE_SUFFIXES, check_new_file, table_bytes
from vcray.storage.ranked_scores import Ranking, ranked_scores
from vcray.storage.record import RunRecord
from vcray.storage.scores import read_archive_index
from vcray.storage.stores import PathLike, locate, store_of

_FILES = (".txt", ".json", *TABLE_SUFFIXES)


@dataclass(frozen=True)
class Selection:
    """The picked images' rows of the scores table, and a line on how they were picked."""

    table: pa.Table = field(repr=False)
    summary: str

    @property
    def sources(self) -> list[str]:
        """Each image's path or URI."""
        return list(self.table["source"].to_pylist())

    def as_list(self) -> str:
        """The sources, one a line. A line break within a name is written as an escape."""
        return "".join(s.replace("\n", r"\n").replace("\r", r"\r") + "\n" for s in self.sources)


def select_run(
    run: PathLike, output: PathLike | None, coco: PathLike | None, settings: SelectSettings
) -> Selection:
    """Pick, and write to `output` if there is one."""
    target = None if output is None else locate(output)
    kind = _kind_of_output(output, coco)
    if target and kind in _FILES:
        check_new_file(target)

    with ranked_scores(locate(run), with_away=False) as scores:
        ranking = scores.rank(settings.metric, settings.where or "true", settings.seed)
        groups = _pick(ranking, settings)
        table = scores.rows(ranking, np.concatenate(list(groups.values())))
    if len(groups) > 1:
        sizes = [len(places) for places in groups.values()]
        table = table.append_column("group", pa.array(np.repeat(list(groups), sizes)))
    away = f" Passed over {scores.away:,} that were away at the last run." if scores.away else ""
    selection = Selection(table, _summary(ranking, groups, settings) + away)

    if target and kind == "folder":
        index = ArchiveIndex(read_archive_index(scores.location))
        inputs = {scores.location: len(ranking.values)}
        record = RunRecord(kind="select", settings=settings.model_dump(), inputs=inputs)
        return Selection(copy_images(table, index, target, record), selection.summary)
    if target and coco is not None:
        store_of(target).write(target, filtered_annotations(locate(coco), table))
    elif target:
        content = selection.as_list().encode() if kind == ".txt" else table_bytes(table, target)
        store_of(target).write(target, content)
    return selection


def _kind_of_output(output: PathLike | None, coco: PathLike | None) -> str | None:
    """One of `_FILES`, or `folder`."""
    kind = None
    if output is not None:
        ending = suffix(os.fspath(output))
        is_file = ending.replace(".", "").isalpha() and not os.path.isdir(output)
        kind = ending if is_file else "folder"
        if kind not in (*_FILES, "folder"):
            raise UsageError(
                f"{os.fspath(output)} should end in {', '.join(_FILES)}, or in / for a folder."
            )
    if (kind == ".json") != (coco is not None):
        raise UsageError(
            "--coco ANNOTATIONS.json and -o NEW.json go together. For JSON Lines, give --json."
        )
    return kind


def _pick(ranking: Ranking, settings: SelectSettings) -> dict[str, Places]:
    """The top from the highest down, and all else from the lowest up."""
    total = len(ranking.values)
    if not total:
        raise VcrayError(
            "No scored image meets --where." if settings.where else "The run has no scored image."
        )
    if count := settings.stratified:
        if settings.top or settings.bottom:
            raise UsageError("--stratified goes with neither --top nor --bottom. Try --where.")
        if count > total:
            raise UsageError(f"--stratified is {count:,}, but there are only {total:,} images.")
        return {"spread": spread_over_range(ranking.values, count)}
    groups = {}
    if settings.top:
        groups["top"] = total - 1 - np.arange(amount_of(settings.top, total))
    if settings.bottom:
        groups["bottom"] = np.arange(amount_of(settings.bottom, total))
    if sum(map(len, groups.values())) > total:
        raise UsageError(f"--top and --bottom overlap: there are only {total:,} images.")
    return groups or {"all": np.arange(total)}


def _summary(ranking: Ranking, groups: dict[str, Places], settings: SelectSettings) -> str:
    ranges = " and ".join(
        f"{ranking.values[places].min():.5g} to {ranking.values[places].max():.5g}"
        + (f" ({name} {len(places):,})" if len(groups) > 1 else "")
        for name, places in groups.items()
    )
    if len(steps := np.diff(ranking.values[groups.get("spread", [])])):
        ranges += f", in steps of {steps.min():.3g} to {steps.max():.3g}"
    among = "images that meet the condition" if settings.where else "scored images"
    picked = sum(map(len, groups.values()))
    return f"Picked {picked:,} of {len(ranking.values):,} {among}: {settings.metric} {ranges}."
