"""Scoring on Ray Data, with exactly one row for each entry whatever dies on the way.

Ray is told never to retry, since it would retry a crash for ever. What a round leaves undone is cut
smaller for the next, until an image that kills its worker is alone in its batch.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import ray
import ray.data

from vcray.complexity.arrays import Counts
from vcray.complexity.scorer import Scorer
from vcray.errors import ImageError, VcrayError
from vcray.pipelines.runtime import ray_errors
from vcray.pipelines.score.batches import plan_batches
from vcray.pipelines.score.crew import Crew, hire
from vcray.pipelines.score.entries import from_table
from vcray.pipelines.score.job import Job
from vcray.pipelines.score.rows import make_row
from vcray.pipelines.score.task import Orders, try_out, with_contents
from vcray.storage.scores import schema_with
from vcray.storage.stores import is_remote

_PIECES, _TRIES_ALONE = 16, 2
_SHIPPED_BYTES_AT_ONCE = 256 << 20


def score_on_ray(entries: pa.Table, job: Job, on_cluster: bool) -> Iterator[pa.Table]:
    """Tables of rows, as workers finish them."""
    with hire(job.scorer_for(entries), job, on_cluster) as crew:
        yield from _in_rounds(entries, crew)


def _in_rounds(entries: pa.Table, crew: Crew) -> Iterator[pa.Table]:
    entries = entries.append_column("number", pa.array(np.arange(len(entries))))
    batches = list(plan_batches(entries, crew.expected))
    is_done = np.zeros(len(entries), bool)
    tries: Counter[int] = Counter()
    ship = False
    while batches:
        before = is_done.sum()
        # An actor's death can take another batch with it, so an image is tried alone in a task.
        in_actors = bool(crew.orders.mailbox) and any(len(batch) > 1 for batch in batches)
        for blocks in _blocks(entries, batches, ship):
            for numbers, rows in _run(blocks, crew, in_actors):
                is_done[numbers] = True
                yield rows
        if is_done.sum() == before:
            _check_workers(crew.orders)

        undone = [left for batch in batches if len(left := batch[~is_done[batch]])]
        tries.update(int(batch[0]) for batch in batches if len(batch) == 1 and not in_actors)
        batches, ship = [], crew.orders.on_cluster
        for batch in undone:
            if tries[int(batch[0])] < _TRIES_ALONE:
                batches += np.array_split(batch, min(len(batch), _PIECES))
            else:
                yield _crash_row(entries.slice(batch[0], 1), crew.orders.scorer)


def _blocks(entries: pa.Table, batches: list[Counts], ship: bool) -> Iterator[list[pa.Table]]:
    """The batches as tables. To `ship` is to send local files along, a memory-full at a time."""
    blocks, held = [], 0
    for batch in batches:
        block = entries.slice(batch[0], batch[-1] + 1 - batch[0]).take(batch - batch[0])
        if ship and not all(map(is_remote, block["source"].to_pylist())):
            block = with_contents(block)
            held += block.nbytes
        blocks.append(block)
        if held > _SHIPPED_BYTES_AT_ONCE:
            yield blocks
            blocks, held = [], 0
    if blocks:
        yield blocks


def _run(blocks: list[pa.Table], crew: Crew, in_actors: bool) -> Iterator[tuple[Counts, pa.Table]]:
    """One pass of Ray Data, a task a block."""
    dataset, count = ray.data.from_blocks(blocks), len(blocks)
    blocks.clear()
    context = dataset.context
    context.enable_progress_bars = False
    context.max_errored_blocks = -1
    context.target_max_block_size = 1  # Pass on each report, rather than collect them.
    reports = crew.score(dataset, count, in_actors=in_actors)
    with suppress(ray.exceptions.ObjectLostError):  # A node went with its report.
        for table in reports.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            for numbers, rows, failure in zip(*table.columns, strict=True):
                yield numbers.values.to_numpy(), pa.Table.from_struct_array(rows.values)
                if failure.is_valid:
                    raise VcrayError(failure.as_py())


def _check_workers(orders: Orders) -> None:
    """Before images are blamed, see that a worker can score at all."""
    with ray_errors("The workers cannot run vcray"):
        task: Any = ray.remote(try_out)
        ray.get(task.options(**orders.resources).remote(orders))


def _crash_row(entry: pa.Table, scorer: Scorer) -> pa.Table:
    error = ImageError("crashed", "its worker died each time, in a decoder or for lack of memory")
    row = make_row(from_table(entry)[0], scorer, error)
    return pa.Table.from_pylist([row], schema_with(scorer.settings.computed))
