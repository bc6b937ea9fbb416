"""Shards: what one task scores. A shard is a whole tar, or a stretch of listed images."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from vcray.storage.blocks import Block
from vcray.storage.file import File

BYTES_AN_IMAGE = 100_000  # In a tar, until some have been read.
_FEWEST_IMAGES = 8
_SMALLEST_SHARED_TAR = 32 << 20


class Archive(NamedTuple):
    """A file that holds images, its name below its first input, and the inputs that have it."""

    file: File
    name: str
    kind: str
    inputs: list[int]


class Rows(NamedTuple):
    """A stretch of a block of entries."""

    block: Block
    start: int
    stop: int
    fewest: int = 0
    """Shorter shards would waste their time reading up to their start, as in a gzipped tar."""

    @property
    def size(self) -> int:
        """How many images it has."""
        return self.stop - self.start

    def split(self, count: int) -> list["Rows"]:
        """In so many pieces of nearly one size, or else an image each."""
        cuts = sorted({self.start + self.size * number // count for number in range(count + 1)})
        return [self._replace(start=a, stop=b) for a, b in pairwise(cuts)]


Shard = Archive | Rows


def cut_for(stretches: list[Rows], workers: int) -> Iterator[Rows]:
    """The same images in shards that get shorter, so that all workers finish together."""
    total = left = sum(rows.size for rows in stretches)
    for rows in stretches:
        start = rows.start
        while start < rows.stop:
            share = min(max(_FEWEST_IMAGES, left // (3 * workers)), total // workers)
            stop = min(rows.stop, start + max(1, share, rows.fewest))
            yield rows._replace(start=start, stop=stop)
            start, left = stop, left - (stop - start)


def must_be_shared(tar: Archive, all_bytes: int, workers: int) -> bool:
    """Whether one worker would still be at this tar long after the others had finished."""
    return tar.file.size > max(_SMALLEST_SHARED_TAR, 1.5 * all_bytes / workers)


def images_in(shards: list[Shard]) -> int:
    """An estimate, if there are tars among them."""
    return Total(0, shards).images


class Total:
    """How many images there are to score. Tars are taken to go on as they have begun."""

    def __init__(self, done: int, shards: list[Shard]) -> None:
        self._listed = done + sum(shard.size for shard in shards if isinstance(shard, Rows))
        self._bytes = sum(shard.file.size for shard in shards if isinstance(shard, Archive))
        self._images_seen = self._bytes_seen = 0

    def note(self, images: int, size: int) -> None:
        """So many more images have come out of so many more bytes of a tar."""
        self._images_seen += images
        self._bytes_seen += size

    @property
    def images(self) -> int:
        """The estimate."""
        if not self._bytes_seen:
            return self._listed + -(-self._bytes // BYTES_AN_IMAGE)
        return self._listed + round(self._images_seen * self._bytes / self._bytes_seen)
