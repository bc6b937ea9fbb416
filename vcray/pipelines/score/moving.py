"""`--moved-from`: a run's rows follow their images to another place."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc

from vcray.datasets.images.entry import escaped
from vcray.datasets.images.linked import are_lists
from vcray.errors import UsageError
from vcray.pipelines.score.entries import Files
from vcray.storage.blocks import DamagedFileError
from vcray.storage.file import File, join
from vcray.storage.record import RunRecord
from vcray.storage.score_files import Writer, flags
from vcray.storage.score_folder import ScoreFolder
from vcray.storage.stores import PathLike, locate

MOVED = "moved"
"""For a while the `version` of a row without a digest: an image of its name and size is its own."""

_SURELY_A_PATTERN = re.compile(r"\*|\{.*(,|\.\.).*\}")  # Brackets are often part of a name.


def find_moves(
    moved_from: Iterable[PathLike], inputs: Collection[str], earlier: RunRecord | None
) -> dict[str, str]:
    """Each old input with the new one in its place, in order. None, if they have moved already."""
    known = earlier.inputs if earlier else {}
    # The old place may have become a link to the new one.
    spellings = ((os.path.abspath(path), locate(path)) for path in moved_from)
    old = [plain if plain in known else located for plain, located in spellings]
    new = [location for location in inputs if location not in known]
    if not old or (not new and not (known.keys() - inputs) & set(old)):
        return {}
    if unknown := [location for location in old if location not in known]:
        has = f"Its inputs are {', '.join(list(known)[:5])}." if known else "It has not begun."
        raise UsageError(f"--moved-from is {unknown[0]}, which is no input of this run. {has}")
    if len(old) != len(new):
        raise UsageError(
            f"The command has {len(new)} new input{'s' * (len(new) != 1)} and {len(old)} "
            "--moved-from. Give one for each, in the same order, and add other inputs afterwards."
        )
    moves = dict(zip(old, new, strict=True))
    roots = {_roots(*pair)[0] for pair in moves.items()}
    below = tuple(join(root, "") for root in roots)
    if staying := [n for n in inputs if n in known and (n in roots or n.startswith(below))]:
        raise UsageError(f"The rows of {staying[0]} would move too. Name its new place instead.")
    return moves


def prefixes_of(moves: dict[str, str], files: Files) -> dict[str, str]:
    """The old and new starts of the sources. A list's images may have moved with it, or stayed."""
    roots = [_roots(*pair) for pair in moves.items()]
    lists = [(old, new) for old, new in moves.items() if are_lists([new]) and files.images[new]]
    for folders in dict.fromkeys(tuple(_folders_above(*pair)) for pair in lists):
        roots += [pair for pair in reversed(folders) if _is_vacated(*pair, files)][:1]
    return {escaped(old): escaped(new) for old, new in roots}


def with_moves(record: RunRecord, moves: dict[str, str], prefixes: dict[str, str]) -> RunRecord:
    """The record of a run whose rows have moved."""
    inputs = {moves.get(location, location): count for location, count in record.inputs.items()}
    outdated = _renamed(record.outdated, prefixes)
    return record.model_copy(update={"inputs": inputs, "outdated": outdated, "finished": False})


def move_rows(
    folder: ScoreFolder, before: RunRecord, after: RunRecord, prefixes: dict[str, str]
) -> None:
    """The record changes last, so the same command completes a move that was cut short."""
    folder.begin(before.model_copy(update={"finished": False}), afresh=False)
    folder.files = list(folder.each(partial(_move, folder.writer, prefixes), folder.files))
    folder.writer.claim.write(after)


def _move(writer: Writer, prefixes: dict[str, str], file: File) -> File:
    note = {b"moved": ascii(prefixes).encode()}  # The new place may lie inside the old one.

    def moved(rows: pa.Table) -> pa.Table:
        if note.items() <= (rows.schema.metadata or {}).items():
            return rows
        sources = pa.chunked_array([pa.array(_renamed(rows["source"].to_pylist(), prefixes))])
        by_size = pc.and_(pc.not_equal(sources, rows["source"]), rows["error"].is_null())
        by_size = pc.and_not(by_size, pc.starts_with(rows["version"], "crc32:"))
        if "digest" in rows.column_names:
            by_size = pc.and_(by_size, rows["digest"].is_null())
        versions = pc.if_else(by_size, MOVED, rows["version"])
        for name, values in (("source", sources), ("version", versions)):
            rows = rows.set_column(rows.column_names.index(name), name, values)
        return rows.replace_schema_metadata(note)

    with suppress(DamagedFileError):  # Planning meets it next, and names it.
        return writer.rewrite(file, moved)
    return file


def _roots(old: str, new: str) -> tuple[str, str]:
    """Without the pattern that both end in, such as `*.tar`, or else each without its own."""
    ours, theirs = old.split("/"), new.split("/")
    ends = (n for n in range(1, len(ours)) if ours[-n:] == theirs[-n:])
    length = max((n for n in ends if re.search(r"[*?[]", ours[-n])), default=0)
    if length:
        return "/".join(ours[:-length]), "/".join(theirs[:-length])
    return _before_pattern(ours), _before_pattern(theirs)


def _before_pattern(names: list[str]) -> str:
    return "/".join(takewhile(lambda name: not _SURELY_A_PATTERN.search(name), names))


def _folders_above(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Those of two files, and on upwards for as long as their names agree."""
    old, new = old.rpartition("/")[0], new.rpartition("/")[0]
    yield old, new
    if old != new and File(old).name and File(old).name == File(new).name:
        yield from _folders_above(old, new)


def _is_vacated(old: str, new: str, files: Files) -> bool:
    """Whether some listed files are in the new folder, and none is left in the old one."""
    has_arrived = False
    for block in files.blocks:
        sources = block.read()["source"]
        in_old, in_new = (flags(pc.starts_with(sources, f"{escaped(at)}/")) for at in (old, new))
        if (in_old & ~in_new if len(new) > len(old) else in_old).any():
            return False
        has_arrived = has_arrived or bool(in_new.any())
    return has_arrived


def _renamed(sources: list[str], prefixes: dict[str, str]) -> list[str]:
    lengths = sorted(set(map(len, prefixes)), reverse=True)

    def renamed(source: str) -> str:
        for length in lengths:
            old, rest = source[:length], source[length:]
            if old in prefixes and (not rest or rest.startswith(("/", "!/"))):
                return prefixes[old] + rest
        return source

    return list(map(renamed, sources))
