"""What a worker does with a shard: read, score, and publish the rows every few seconds."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import repeat, tee
from typing import NamedTuple

from vcray.complexity.scorer import Scorer
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.reading import Content, read_images
from vcray.datasets.images.streaming import TarStream
from vcray.pipelines.score.entries import from_table
from vcray.pipelines.score.publishing import Published, Publisher
from vcray.pipelines.score.rows import Row, score_contents
from vcray.pipelines.score.shards import Archive, Rows, Shard
from vcray.storage.score_files import Writer

_SECONDS_BETWEEN_PARTS = 8


class Report(NamedTuple):
    """A worker's news since its last report."""

    images: int
    tar_bytes: int
    published: Published
    passed_over: Counter[str] | None = None
    """Given once, at the end of a tar that was scored whole."""


class ReportLostError(Exception):
    """A node went with a report, and that has ended the round for all shards."""


def score_shard(
    shard: Shard, scorer: Scorer, writer: Writer, threads: int = 1, report_seconds: float = 2
) -> Iterator[Report]:
    """Rows are published in the shard's order, so their number says where to go on from."""
    stream = None
    stored: Iterable[Row | None] = repeat(None)
    if isinstance(shard, Archive):
        index = ArchiveIndex(writer.folder, saves=True)
        stream = TarStream(shard.file, shard.name, shard.kind, index)
        contents: Iterable[tuple[Entry, Content]] = stream
    else:
        entries, stored = read_rows(shard)
        contents = read_images(entries)
    publisher, images, position = Publisher(writer), 0, 0
    published = reported = time.monotonic()
    before, stored = tee(stored)
    for row, old in zip(score_contents(contents, scorer, threads, stored), before, strict=False):
        publisher.add(row, old)
        images += 1
        is_due = (now := time.monotonic()) - published > _SECONDS_BETWEEN_PARTS
        if is_due or now - reported > report_seconds:
            reached = stream.position if stream else 0
            yield Report(images, reached - position, publisher.publish() if is_due else Published())
            images, position, reported, published = 0, reached, now, now if is_due else published
    passed_over = stream.passed_over if stream and stream.is_complete else None
    yield Report(
        images, stream.position - position if stream else 0, publisher.publish(), passed_over
    )


def read_rows(rows: Rows) -> tuple[list[Entry], list[Row | None]]:
    """A shard's entries, and the row that each has in the run."""
    table = rows.block.read()[rows.start : rows.stop]
    return from_table(table), table["stored"].to_pylist()
