"""What a rerun may keep of an earlier run, and when it must be refused."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.complexity.arrays import Bools
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.errors import VcrayError
from vcray.pipelines.score.rows import PAPER_COLUMNS
from vcray.pipelines.score.scorers import make_scorer, read_head
from vcray.storage.output import refuse_differences
from vcray.storage.record import RunRecord
from vcray.storage.score_folder import ScoreFolder

# The decoder met these and lived, so they are safe to try again in the driver.
_HARMLESS = "^(empty|not an image|damaged|no brightness|unknown lay|too large: .*(megapixels|GiB))"
_MOST_WITHOUT_RAY = 1000


class Work(NamedTuple):
    """The stored rows that still hold, and the entries left to score."""

    keep: Bools
    names: pa.ChunkedArray  # Those rows' names now: a rerun may have added a wider input.
    todo: pa.Table
    lacking: pa.Table  # The entries of kept rows that lack a metric, with their `known` scores.
    needs_ray: bool


def extended_scorer(earlier: RunRecord, settings: ScoreSettings, folder: ScoreFolder) -> Scorer:
    """For the run's metrics and the new ones. Rows scored in two ways must not share a table."""
    before = ScoreSettings.of(**earlier.settings)
    both = {"metric": tuple({*before.metric, *settings.metric}), "head": settings.head}
    both["only"] = tuple({*before.computed, *settings.computed})
    asked, before_too = (each.model_copy(update=both) for each in (settings, before))
    refuse_differences(folder.location, asked.differences(before_too))

    copies = {name: folder.find_head(name) for name in set(before.metric) - set(settings.metric)}
    scorer = make_scorer(asked, {name: read_head(copy) for name, copy in copies.items() if copy})
    others = [
        f"{name} had another --head ({folder.find_head(name) or 'which is lost'})"
        for name, head in scorer.heads.items()
        if earlier.digests.get(name, head.digest) != head.digest
    ]
    refuse_differences(folder.location, others)
    heads = tuple(dict.fromkeys(before.head + settings.head))
    return replace(scorer, settings=scorer.settings.model_copy(update={"head": heads}))


def refuse_lost_inputs(earlier: RunRecord, counts: dict[str, int], folder: str) -> None:
    """A slip of the keyboard, or a disk that is not mounted, must not empty a table."""
    refuse_differences(
        folder,
        [
            f"{location} {'has no images now' if location in counts else 'is left out'}"
            for location, count in earlier.inputs.items()
            if count and not counts.get(location)
        ],
        VcrayError,
    )


def refuse_broken_archives(entries: pa.Table, stored: pa.Table, folder: str) -> None:
    """Nor must an archive that is half copied, or locked, cost its images their rows."""
    failed = entries.select(["source", "error"]).drop_null()
    if len(failed):
        gone = stored["source"].filter(pc.invert(pc.is_in(stored["source"], entries["source"])))
        archives = pc.replace_substring_regex(gone, "(?s)!/.*", "")
        broken = failed.filter(pc.is_in(failed["source"], archives)).to_pylist()
        losses = [f"{b['source']} was scored, but {b['error']}" for b in broken]
        refuse_differences(folder, losses, VcrayError)


def remaining_work(entries: pa.Table, stored: pa.Table, metrics: tuple[str, ...]) -> Work:
    """A row holds if its image is listed, unchanged and scored. A repeated row counts once."""
    place = pc.index_in(stored["source"], entries["source"])
    pa.default_memory_pool().release_unused()  # Its hash table is a run's largest allocation.
    is_unchanged = pc.and_(
        *(pc.equal(entries[name].take(place), stored[name]) for name in ("size", "version"))
    )
    place = place.fill_null(0).to_numpy()

    def unchanged_and(condition: pa.ChunkedArray) -> Bools:
        return np.asarray(pc.and_(is_unchanged, condition).fill_null(False))

    holds = np.flatnonzero(unchanged_and(stored["error"].is_null()))
    lacks = np.zeros(len(stored), bool)
    for name in metrics:
        lacks |= np.asarray(stored[name].is_null())
    row_of_entry = np.full(len(entries), -1)
    row_of_entry[place[holds]] = holds
    if lacks.any():  # Of a repeated row, the complete one counts.
        holds = holds[~lacks[holds]]
        row_of_entry[place[holds]] = holds
    is_todo = row_of_entry < 0
    keep = np.zeros(len(stored), bool)
    keep[row_of_entry[~is_todo]] = True

    is_new = is_todo & np.asarray(entries["error"].is_null())
    is_new[place[unchanged_and(pc.match_substring_regex(stored["error"], _HARMLESS))]] = False
    todo = entries if is_todo.all() else entries.filter(is_todo)
    names = entries["image"].take(place[keep])
    rows = np.flatnonzero(keep & lacks)
    rows = rows[np.argsort(place[rows])]  # In the order of the listing, as archives are read.
    known = stored.select([*PAPER_COLUMNS, *metrics]).take(rows).to_struct_array()
    lacking = (entries.take(place[rows]) if len(rows) else entries[:0]).append_column(
        "known", known
    )
    needs_ray = bool(is_new.any() or len(rows)) or len(todo) > _MOST_WITHOUT_RAY
    return Work(keep, names, todo, lacking, needs_ray)
