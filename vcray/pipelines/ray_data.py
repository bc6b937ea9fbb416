"""Ray Data over a list of work items: each is a row and a task, and streams its results back."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import ray
import ray.data

from vcray.errors import VcrayError
from vcray.pipelines.nodes import cpu_nodes, cpus_in
from vcray.pipelines.placement import Placement
from vcray.pipelines.resources import RESTARTS
from vcray.pipelines.runtime import ray_session
from vcray.storage import s3_client
from vcray.storage.access import restore_access, saved_access


class Work:
    """A function from an item to its results, with the driver's passwords for web addresses.

    Ray may log the `repr` of a task's arguments, and this one shows nothing.
    """

    def __init__(self, function: Callable[[Any], Iterable[Any]]) -> None:
        self._function, self._access = function, saved_access()

    def __call__(self, item: Any) -> Iterable[Any]:
        """On a worker."""
        s3_client.assume_reachable()
        restore_access(self._access)
        return self._function(item)


def map_on_ray(
    function: Callable[[Any], Any], items: Iterable[Any], placement: Placement
) -> Iterator[Any]:
    """The function's values, in any order. It must be safe to repeat."""
    with ray_session(placement.address, placement.workers) as on_cluster:
        values = dataset_of(items).map_batches(
            run_item,
            fn_args=(Work(lambda item: [function(item)]),),
            batch_size=1,
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=most_cpus(placement.workers, on_cluster)),
            max_retries=RESTARTS,
        )
        yield from (value for _, value in results_of(values))


def dataset_of(items: Iterable[Any]) -> Any:
    """A block for each item, and so a task."""
    rows = ({"number": number, "item": pickle.dumps(item)} for number, item in enumerate(items))
    if isinstance(items, Sequence):
        dataset = ray.data.from_items(list(rows), override_num_blocks=len(items))
    else:  # They may not fit in memory together, but Ray's object store spills to disk.
        blocks: list[Any] = [ray.put(pa.Table.from_pylist([row])) for row in rows]
        dataset = ray.data.from_arrow_refs(blocks)
    dataset.context.execution_no_progress_timeout_s = -1  # To list a huge tar may take hours.
    dataset.context.enable_progress_bars = False
    dataset.context.target_max_block_size = 1  # Pass on each result, rather than collect them.
    return dataset


def run_item(batch: pa.Table, work: Work) -> Iterator[pa.Table]:
    """A block for each of the work's results. An error is one too, or it would pass for a crash."""
    (row,) = batch.to_pylist()

    def as_block(result: object) -> pa.Table:
        return pa.table({"number": [row["number"]], "result": [pickle.dumps(result)]})

    try:
        yield from map(as_block, work(pickle.loads(row["item"])))
    except VcrayError as error:
        yield as_block(error)
    except Exception as error:
        yield as_block(VcrayError(f"A worker failed: {error!r}"))


class ItemActor:
    """`run_item` for a pool of actors."""

    def __init__(self, work: Work) -> None:
        self._work = work

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        """A block for each result."""
        yield from run_item(batch, self._work)


def results_of(dataset: Any) -> Iterator[tuple[int, Any]]:
    """As they come, each with the number of its item. A worker's error is raised."""
    for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for row in batch.to_pylist():
            if isinstance(result := pickle.loads(row["result"]), VcrayError):
                raise result
            yield row["number"], result


def most_cpus(workers: int | None, on_cluster: bool) -> int | None:
    """How many tasks of one core may run at once, if there is a limit."""
    cpus = cpus_in(cpu_nodes(on_cluster))
    return min(workers or cpus, cpus) if on_cluster else workers
