"""What is left to do for some images: those that are listed, less the rows that still hold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.complexity.arrays import Bools, Counts
from vcray.complexity.pieces import is_cut
from vcray.pipelines.score.moving import MOVED
from vcray.pipelines.score.plan import Plan
from vcray.pipelines.score.shards import Rows
from vcray.storage.score_files import DROPPED, flags
from vcray.storage.score_folder import Scratch

# The decoder met these and lived, so they are safe to try again in the driver.
_HARMLESS = "^(empty|not an image|damaged|no brightness|unknown lay|too large: .*(megapixels|GiB))"
_OF_A_WHOLE_ARCHIVE = r"^unreadable: this \S+ file cannot be listed"
_ROWS_A_BLOCK = 10_000
# Each piece of a stream reads through all that comes before it, so a stream has few pieces.
_PIECES_OF_A_STREAM = 8


class Comparison(NamedTuple):
    """The terms on which a stored row holds. It changes none of the run's rows."""

    scratch: Scratch
    columns: tuple[str, ...]
    """Those that scoring fills."""
    generation: int
    prune: bool
    outdated: list[str]
    """The sources whose scores are wrong, because 0.1.0 shrank a long image whole."""
    outdated_side: int | None
    """The `max_side` by which to find those, in a run that is still in format 1."""

    def add_to_plan(self, entries: pa.Table, rows: pa.Table, plan: Plan) -> None:
        """Given the listed images and the stored rows of the same sources."""
        entries = _within_reach(_first_of_each(entries), rows)
        place = pc.index_in(rows["source"], entries["source"])
        now = entries.select(["image", "size", "version"]).take(place)
        is_away, is_scored = flags(place.is_null()), flags(rows["error"].is_null())
        has_size = flags(pc.equal(now["size"], rows["size"]))
        is_moved = has_size & flags(pc.equal(rows["version"], MOVED))
        is_same = is_moved | (has_size & flags(pc.equal(now["version"], rows["version"])))
        is_outdated = self._outdated(rows) & is_scored & (is_same | is_away)
        gaps = {name: flags(rows[name].is_null()) | is_outdated for name in self.columns}
        holds = is_same & is_scored
        is_done = holds & ~np.logical_or.reduce(list(gaps.values()))
        is_dropped = is_away & (self.prune | _has_error(rows, _OF_A_WHOLE_ARCHIVE))
        was_away = flags(rows["away"])

        plan.broken = _broken_archives(entries, rows["source"].filter(is_away & ~was_away))
        plan.kept = int((is_done | (is_away & is_scored & ~is_dropped)).sum())
        plan.away, plan.same_size = int((is_away & ~is_dropped).sum()), int(is_moved.sum())
        plan.outdated = rows["source"].filter(is_outdated & ~is_dropped).to_pylist()

        is_renamed = flags(pc.not_equal(now["image"], rows["image"]))
        rows = _with(
            rows,
            image=pc.coalesce(now["image"], rows["image"]),
            version=pc.if_else(is_moved, now["version"], rows["version"]),
            away=pa.array(is_away),
        )
        if (is_changed := is_renamed | is_moved | is_dropped | (is_away != was_away)).any():
            changes = rows.append_column(DROPPED, [is_dropped]).filter(is_changed)
            for at in range(0, len(changes), _ROWS_A_BLOCK):
                block = changes.slice(at, _ROWS_A_BLOCK)
                plan.changes.append(self.scratch.put(block, precedence=self.generation - 0.5))

        place = place.fill_null(0).to_numpy()
        row_of, is_todo = np.full(len(entries), -1), np.ones(len(entries), bool)
        row_of[place[~is_away]], is_todo[place[is_done]] = np.flatnonzero(~is_away), False
        is_untried = is_todo & flags(entries["error"].is_null())
        is_untried[place[is_same & _has_error(rows, _HARMLESS)]] = False
        plan.untried, afresh = int(is_untried.sum()), int(is_todo.sum() - (holds & ~is_done).sum())
        plan.lacking.update({name: afresh + int((holds & gap).sum()) for name, gap in gaps.items()})
        stored = rows.drop_columns(["source", "image"]).append_column("outdated", [is_outdated])
        todo = entries if is_todo.all() else entries.filter(is_todo)
        plan.rows += self._in_blocks(todo, stored, row_of[is_todo])

    def _outdated(self, rows: pa.Table) -> Bools:
        if self.outdated_side:
            return is_cut(
                rows["width"].fill_null(1), rows["height"].fill_null(1), self.outdated_side
            )
        return flags(pc.is_in(rows["source"], pa.array(self.outdated, pa.large_string())))

    def _in_blocks(self, todo: pa.Table, stored: pa.Table, row_of: Counts) -> Iterator[Rows]:
        """Each entry has its row, if there is one, in the column `stored`."""
        fewest, start = _stream_lengths(todo) // _PIECES_OF_A_STREAM, 0
        while start < len(todo):
            stop = min(len(todo), start + max(_ROWS_A_BLOCK, fewest[start]))
            mask = pa.array((numbers := row_of[start:stop]) < 0)
            theirs = stored.take(pa.array(numbers, mask=numbers < 0)).combine_chunks()
            arrays = [column.chunk(0) for column in theirs.columns]
            struct = pa.StructArray.from_arrays(arrays, theirs.column_names, mask=mask)
            block = self.scratch.put(todo[start:stop].append_column("stored", struct))
            yield Rows(block, 0, block.rows, int(fewest[start:stop].max()))
            start = stop


def _first_of_each(entries: pa.Table) -> pa.Table:
    """Where inputs overlap, an image takes its name from the first."""
    is_first = pc.index_in(entries["source"], entries["source"]).to_numpy() == np.arange(
        len(entries)
    )
    return entries if is_first.all() else entries.filter(is_first)


def _within_reach(entries: pa.Table, rows: pa.Table) -> pa.Table:
    """Without the links that lead nowhere now, if what they led to has rows: that is away."""
    is_dead = pc.equal(entries["version"], "")
    if not pc.any(is_dead).as_py():
        return entries
    seen = rows["source"].filter(pc.not_equal(rows["version"], ""))
    had_rows = pc.or_(*(pc.is_in(entries["source"], each) for each in (seen, _files_of(seen))))
    return entries.filter(pc.invert(pc.and_(is_dead, had_rows)))


def _broken_archives(entries: pa.Table, gone: pa.ChunkedArray) -> list[str]:
    failed = entries.select(["source", "error"]).drop_null()
    broken = failed.filter(pc.is_in(failed["source"], _files_of(gone))) if len(failed) else failed
    return [f"{each['source']} was scored, but {each['error']}" for each in broken.to_pylist()]


def _files_of(sources: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(sources, "(?s)!/.*", "")


def _stream_lengths(entries: pa.Table) -> Counts:
    """For each entry, how many are in its stream: 0 if it can be read by itself."""
    streams, paths = entries["stream"].to_numpy(), entries["path"].unify_dictionaries()
    files = pa.chunked_array([chunk.indices for chunk in paths.chunks], pa.int32()).to_numpy()
    runs = np.cumsum((np.diff(streams, prepend=-2) != 0) | (np.diff(files, prepend=-1) != 0))
    return np.where(streams >= 0, np.bincount(runs)[runs], 0)


def _has_error(rows: pa.Table, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(rows["error"], pattern))


def _with(rows: pa.Table, **columns: pa.ChunkedArray) -> pa.Table:
    for name, values in columns.items():
        rows = rows.set_column(rows.column_names.index(name), name, values)
    return rows
