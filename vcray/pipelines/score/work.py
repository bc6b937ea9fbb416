"""What is left to do: the listed images, less the stored rows that still hold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vcray.complexity.arrays import Bools
from vcray.pipelines.score.summary import Reuse, by_cause

# The decoder met these and lived, so they are safe to try again in the driver.
_HARMLESS = "^(empty|not an image|damaged|no brightness|unknown lay|too large: .*(megapixels|GiB))"
_OF_A_WHOLE_ARCHIVE = r"^unreadable: this \S+ file cannot be listed"
_MOST_WITHOUT_RAY = 1000


class Work(NamedTuple):
    """The stored rows that still hold, and the entries left to score."""

    keep: Bools
    now: pa.Table  # Those rows' `away`, and their `image`: a rerun may have added a wider input.
    todo: pa.Table
    lacking: pa.Table  # The entries of kept rows that lack a score, with their `known` ones.
    outdated: pa.ChunkedArray  # The sources of the kept rows whose scores all have to be replaced.
    kept: int  # How many of the kept rows have scores, and need no more.
    changes_rows: bool
    needs_ray: bool

    def outcome(self, completed: pa.Table) -> tuple[Reuse, list[str]]:
        """Given the rows of `lacking`: what came of the stored rows, and what is still outdated."""
        errors = completed["error"].drop_null().to_pylist()
        done = completed["source"].filter(completed["error"].is_null())
        left = self.outdated.filter(pc.invert(pc.is_in(self.outdated, done))).to_pylist()
        away = int(_flags(self.now["away"]).sum())
        redone = len(self.outdated) - len(left)
        return Reuse(self.kept + len(errors), away, redone, by_cause(errors)), left


def within_reach(entries: pa.Table, stored: pa.Table) -> pa.Table:
    """Without the links that lead nowhere now, if what they led to has rows: that is away."""
    is_dead = pc.equal(entries["version"], "")
    if not pc.any(is_dead).as_py():
        return entries
    seen = stored["source"].filter(pc.not_equal(stored["version"], ""))
    had_rows = pc.or_(*(pc.is_in(entries["source"], each) for each in (seen, archives_of(seen))))
    return entries.filter(pc.invert(pc.and_(is_dead, had_rows)))


def archives_of(sources: pa.ChunkedArray) -> pa.ChunkedArray:
    """The file that holds each of these."""
    return pc.replace_substring_regex(sources, "(?s)!/.*", "")


def remaining_work(
    entries: pa.Table, stored: pa.Table, columns: Sequence[str], outdated: Bools, *, prune: bool
) -> Work:
    """A row holds if its image is unchanged and scored, or is away. A repeated row counts once.

    `columns` are those that scoring fills, and `outdated` marks the rows where they are wrong.
    """
    place = pc.index_in(stored["source"], entries["source"])
    pa.default_memory_pool().release_unused()  # Its hash table is a run's largest allocation.
    is_unchanged = _flags(
        pc.and_(
            *(pc.equal(entries[name].take(place), stored[name]) for name in ("size", "version"))
        )
    )
    names = pc.coalesce(entries["image"].take(place), stored["image"])
    is_away, is_scored = _flags(place.is_null()), _flags(stored["error"].is_null())
    place = place.fill_null(0).to_numpy()
    lacks = np.logical_or.reduce([outdated, *(_flags(stored[name].is_null()) for name in columns)])

    keep = _one_of_each(is_unchanged & is_scored, place, lacks)
    is_todo = np.ones(len(entries), bool)
    is_todo[place[keep]] = False
    is_new = is_todo & _flags(entries["error"].is_null())
    is_new[place[is_unchanged & _has_error(stored, _HARMLESS)]] = False
    todo = entries if is_todo.all() else entries.filter(is_todo)

    rows = np.flatnonzero(keep & lacks)
    rows = rows[np.argsort(place[rows])]  # In the order of the listing, as archives are read.
    known = stored.select(columns).take(pa.array(rows, mask=outdated[rows])).to_struct_array()
    lacking = (entries.take(place[rows]) if len(rows) else entries[:0]).append_column(
        "known", known
    )

    if is_away.any() and not prune:
        first = pc.index_in(stored["source"], stored["source"].filter(is_away)).fill_null(0)
        stays = is_away & ~_has_error(stored, _OF_A_WHOLE_ARCHIVE)
        keep |= _one_of_each(stays, first.to_numpy(), lacks)
    is_same = keep & _flags(pc.equal(names, stored["image"])) & (is_away == _flags(stored["away"]))
    return Work(
        keep,
        pa.table({"image": names, "away": is_away}).filter(keep),
        todo,
        lacking,
        outdated=stored["source"].filter(keep & outdated),
        kept=int((keep & is_scored).sum()) - len(lacking),
        changes_rows=bool(len(todo) or len(lacking) or not is_same.all()),
        needs_ray=bool(is_new.any() or len(lacking)) or len(todo) > _MOST_WITHOUT_RAY,
    )


def _one_of_each(candidates: Bools, images: NDArray[np.int32], lacks: Bools) -> Bools:
    """Of the candidate rows that have the same number in `images`, one: a complete one, if any."""
    row_of_image = np.full(images.max(initial=0) + 1, -1)
    for rows in map(np.flatnonzero, (candidates & lacks, candidates & ~lacks)):
        row_of_image[images[rows]] = rows
    return np.asarray(row_of_image[images] == np.arange(len(images)))


def _has_error(stored: pa.Table, pattern: str) -> Bools:
    return _flags(pc.match_substring_regex(stored["error"], pattern))


def _flags(condition: pa.ChunkedArray) -> Bools:
    return np.asarray(condition.fill_null(False), bool)
