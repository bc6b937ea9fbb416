"""One Ray Data task: a batch of entries in, rows out as they are ready."""

import time
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vcray.complexity.scorer import Scorer, Values
from vcray.datasets.images.entry import Entry
from vcray.datasets.images.reading import Content, read_images
from vcray.errors import ImageError, VcrayError
from vcray.pipelines.score.entries import from_table
from vcray.pipelines.score.rows import Row, score_contents
from vcray.pipelines.score.scorers import load_networks
from vcray.storage import local, s3_client
from vcray.storage.file import File
from vcray.storage.scores import schema_with
from vcray.storage.stores import is_remote
from vcray.system.threads import cores

_SECONDS_BETWEEN_REPORTS = 2


class Orders(NamedTuple):
    """What each worker is told."""

    scorer: Scorer
    on_cluster: bool
    mailbox: str = ""
    """Where the weights of its networks are."""
    on_gpu: bool = False
    threads: int = 1

    @property
    def resources(self) -> dict[str, int]:
        """What each asks of Ray."""
        return {"num_cpus": 0, "num_gpus": 1} if self.on_gpu else {"num_cpus": 1}

    def ready_scorer(self) -> Scorer:
        """With its networks loaded."""
        return load_networks(self.scorer, "auto" if self.on_gpu else "cpu", self._weights)

    def _weights(self, metric: str) -> bytes:
        from vcray.pipelines.mailbox import collect_parcel

        return bytes(collect_parcel(self.mailbox)[metric])


def score_batch(batch: pa.Table, orders: Orders) -> Iterator[pa.Table]:
    """Report every few seconds. A failure is reported too, or it would pass for a crash."""
    entries, numbers = from_table(batch), batch["number"].to_pylist()
    s3_client.be_patient()
    is_shipped = "content" in batch.column_names
    if orders.on_cluster and not is_shipped and not can_reach({entry.file for entry in entries}):
        return
    schema = schema_with(orders.scorer.settings.computed)
    rows: list[Row] = []
    failure, reported = None, time.monotonic()
    try:
        contents = _shipped(entries, batch) if is_shipped else read_images(entries)
        threads = min(orders.threads, cores())
        for row in score_contents(contents, orders.ready_scorer(), threads, _known(batch)):
            rows.append(row)
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                yield _report(numbers, rows, None, schema)
                numbers, rows, reported = numbers[len(rows) :], [], time.monotonic()
    except Exception as error:
        failure = str(error) if isinstance(error, VcrayError) else f"A worker failed: {error!r}"
    yield _report(numbers, rows, failure, schema)


class ScoringActor:
    """The same in a process of its own, which loads the networks at its first batch."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        """As `score_batch`."""
        yield from score_batch(batch, self._orders)


def try_out(orders: Orders) -> None:
    """Score a blank image, to see that this worker can."""
    scorer = orders.ready_scorer()
    scorer.finish([scorer.measure(np.zeros((8, 8, 3), np.uint8))])


def with_contents(batch: pa.Table) -> pa.Table:
    """Add the images' bytes to a batch, for workers that cannot reach this machine's disk."""
    contents = [content for _, content in read_images(from_table(batch))]
    data = [content if isinstance(content, bytes) else None for content in contents]
    errors = [None if isinstance(content, bytes) else content.args for content in contents]
    batch = batch.append_column("content", pa.array(data, pa.large_binary()))
    return batch.append_column("read_error", pa.array(errors, pa.list_(pa.string())))


def _shipped(entries: list[Entry], batch: pa.Table) -> Iterable[tuple[Entry, Content]]:
    for entry, content, error in zip(entries, batch["content"], batch["read_error"], strict=True):
        yield entry, ImageError(*error.as_py()) if error.is_valid else content.as_py()


def can_reach(files: Iterable[File]) -> bool:
    """Whether this node has the very files that were listed, and not others at the same paths."""
    return all(is_remote(file.location) or local.stat(file.location) == file for file in files)


def _known(batch: pa.Table) -> Iterable[Values]:
    if "known" not in batch.column_names:
        return repeat({})
    stored = batch["known"].to_pylist()
    return ({name: value for name, value in row.items() if value is not None} for row in stored)


def _report(
    numbers: list[int], rows: list[Row], failure: str | None, schema: pa.Schema
) -> pa.Table:
    """A single row, which Ray Data passes on at once and in one piece."""
    return pa.table(
        {
            "numbers": pa.array([numbers[: len(rows)]], pa.list_(pa.int64())),
            "rows": pa.array([rows], pa.list_(pa.struct(schema))),
            "failure": pa.array([failure], pa.string()),
        }
    )
