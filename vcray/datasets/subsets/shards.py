"""Numbered shards, and how the picked samples are spread evenly over fewer of them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vcray.datasets.subsets.picks import Picks

NUMBERED = (
    r"^(|.*?(?:[-_./]|shard))([0-9]{3,})(-of-[0-9]+(?:-[0-9a-f]{16})?)?"
    r"(\.(?:tar|tar\.gz|tgz|parquet|arrow))$"
)
"""As in 00012.tar and train-00012-of-00040.parquet, but not ImageNet's class n01440764.tar."""


class Source(NamedTuple):
    """A file of the data set, by its name below the data set's folder."""

    name: str
    samples: int
    picked: int


class Shard(NamedTuple):
    """A file to write."""

    name: str
    parts: list[Picks]


def series_of(name: str) -> tuple[str, ...]:
    """What the names of a series of shards have in common. Any other file is its own series."""
    found = re.match(NUMBERED, name)
    return (found[1], (found[3] or "")[:4], found[4]) if found else (name,)


def is_counted(sources: Sequence[Source]) -> bool:
    """Whether the numbers count shards, which they then pad with zeros, and are not years."""
    numbered = (re.match(NUMBERED, source.name) for source in sources)
    return any(found and found[2].startswith("0") for found in numbered)


class Series:
    """Cuts the picks of its sources, given in order, into shards that differ by one sample at most.

    They are as few as can be, if none may be larger than the largest source.
    """

    def __init__(self, sources: Sequence[Source]) -> None:
        picked = sum(source.picked for source in sources)
        count = -(-picked // max(source.samples for source in sources))
        self.names = [_numbered(sources[0].name, number, count) for number in range(count)]
        self._sizes = [picked // count + (number < picked % count) for number in range(count)]
        self._parts: list[Picks] = []
        self._done = self._held = 0

    def add(self, picks: Picks) -> Iterator[Shard]:
        """The shards that these picks complete."""
        starts = [*picks.samples().values(), len(picks.rows)]
        while len(starts) > 1:
            taken = min(len(starts) - 1, self._sizes[self._done] - self._held)
            self._parts.append(Picks(picks.file, picks.rows[starts[0] : starts[taken]]))
            starts, self._held = starts[taken:], self._held + taken
            if self._held == self._sizes[self._done]:
                yield Shard(self.names[self._done], self._parts)
                self._parts, self._done, self._held = [], self._done + 1, 0


def _numbered(like: str, number: int, count: int) -> str:
    found = re.match(NUMBERED, like)
    assert found
    start, digits, total, ending = found.groups()
    return f"{start}{number:0{len(digits)}}{f'-of-{count:0{len(digits)}}' if total else ''}{ending}"
