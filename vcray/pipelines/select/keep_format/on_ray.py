"""The tasks on Ray Data. Workers read and write storage themselves."""

import pickle
from collections.abc import Iterable, Iterator

import pyarrow as pa
import ray
import ray.data

from vcray.errors import VcrayError
from vcray.pipelines.nodes import cpu_nodes, cpus_in
from vcray.pipelines.runtime import ray_session
from vcray.pipelines.select.keep_format.tasks import Task
from vcray.pipelines.shared_storage import require_shared
from vcray.storage import s3_client


def write_on_ray(
    tasks: Iterable[Task], sample: str, folder: str, address: str | None, workers: int | None
) -> Iterator[tuple[int, list[str]]]:
    """The number of images and the notes of each task, as it ends. `sample` is an input."""
    with ray_session(address, workers) as on_cluster:
        cpus = cpus_in(cpu_nodes(on_cluster))
        require_shared([sample], folder)
        # Ray's object store holds the tasks, and spills them to disk if they are many.
        blocks = [ray.put(pa.table({"task": [pickle.dumps(task)]})) for task in tasks]
        dataset = ray.data.from_arrow_refs(blocks)
        dataset.context.enable_progress_bars = False
        dataset.context.target_max_block_size = 1  # Pass on each result, not a collection.
        results = dataset.map_batches(
            _write,
            fn_args=(folder,),
            batch_size=None,
            batch_format="pyarrow",
            num_cpus=1,
            compute=ray.data.TaskPoolStrategy(size=min(workers or cpus, cpus)),
        )
        for table in results.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            for row in table.to_pylist():
                if row["failure"]:
                    raise VcrayError(row["failure"])
                yield row["images"], row["notes"]


def _write(block: pa.Table, folder: str) -> pa.Table:
    """Ray Data would log an error with its whole traceback, so an expected one is a result."""
    task: Task = pickle.loads(block["task"][0].as_py())
    s3_client.be_patient()
    try:
        notes, failure = task.write(folder), ""
    except VcrayError as error:
        notes, failure = [], str(error)
    listed = pa.array([notes], pa.list_(pa.string()))
    return pa.table({"images": [task.images], "notes": listed, "failure": [failure]})
