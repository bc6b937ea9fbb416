"""The comparison by folder. An archive counts as a folder."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from vcray.storage.ranked_scores import RankedScores
from vcray.storage.sql import quoted

_MOST, _DEEPEST = 40, 6


class Folder(NamedTuple):
    """A folder's counts, its 10th, 25th, 50th, 75th and 90th percentile, and other medians."""

    name: str
    images: int
    failed: int
    percentiles: list[float] | None
    medians: list[float | None]


class FolderComparison(NamedTuple):
    """Folders below `root`, from the highest median down, and how many between are left out."""

    root: str
    folders: list[Folder]
    left_out: int


def compare_folders(scores: RankedScores, metric: str, others: Sequence[str]) -> FolderComparison:
    """Go as deep as gives a short list. Of a list that is long even so, keep the two ends."""
    (ends,) = scores.ask("SELECT min(source), max(source) FROM scores").to_pylist()
    first, last = ((end or "").split("/")[:-1] for end in ends.values())
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False))
    root = "".join(f"{part}/" for part, _ in shared)

    def folder_at(depth: int) -> str:
        return f"regexp_extract(source[{len(root) + 1}:], '^([^/]*/){{0,{depth}}}')"

    counts = ", ".join(f"count(DISTINCT {folder_at(d + 1)})" for d in range(_DEEPEST))
    # Each folder once, with a source that stands for it.
    distinct = f"SELECT any_value(source) AS source FROM scores GROUP BY {folder_at(_DEEPEST)}"
    numbers = [column[0].as_py() for column in scores.ask(f"SELECT {counts} FROM ({distinct})")]
    depth = max(1, sum(number <= _MOST for number in numbers))
    total = numbers[depth - 1]

    medians = ", ".join(f"median({quoted(name)}::DOUBLE)" for name in others)
    table = scores.ask(f"""
        SELECT {folder_at(depth)} AS name, count(*) AS images, count(error) AS failed,
            quantile_disc({quoted(metric)}, [0.1, 0.25, 0.5, 0.75, 0.9]) AS percentiles,
            [{medians}] AS medians
        FROM scores GROUP BY 1 ORDER BY percentiles[3] DESC NULLS LAST, 1
    """)
    left_out = max(0, total - _MOST)
    rows = table[: _MOST // 2].to_pylist() + table[_MOST // 2 + left_out :].to_pylist()
    folders = [Folder(**row | {"name": row["name"].replace("!/", "/").rstrip("/")}) for row in rows]
    return FolderComparison(root, folders, left_out)
