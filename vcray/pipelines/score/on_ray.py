"""Scoring on Ray Data: `from_items(shards).map_batches(score_shard)`.

A row of the data set is a shard. Its worker reads the images and writes the Parquet parts itself,
so that only reports come back.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import ray
import ray.data

from vcray.complexity.scorer import Scorer
from vcray.pipelines.placement import Placement
from vcray.pipelines.ray_data import (
    ItemActor,
    Work,
    dataset_of,
    most_cpus,
    results_of,
    run_item,
)
from vcray.pipelines.resources import find_resources
from vcray.pipelines.runtime import ray_errors
from vcray.pipelines.score.scorers import load_networks
from vcray.pipelines.score.shards import Shard
from vcray.pipelines.score.worker import Report, ReportLostError, score_shard
from vcray.pipelines.shared_storage import require_files
from vcray.settings import Device
from vcray.storage.file import File
from vcray.storage.score_files import Writer
from vcray.system.threads import cores

_MOST_THREADS_FOR_A_GPU = 16
_REPORTS_A_SECOND = 25  # From all workers together, beside one with each part.


class WorkerPool:
    """Tasks of one core, or else actors that keep the networks loaded."""

    def __init__(
        self, scorer: Scorer, weights: dict[str, bytes], placement: Placement, on_cluster: bool
    ) -> None:
        self.scorer, workers, threads = scorer, placement.workers, 1
        if gpus := _gpus(placement, on_cluster) if weights else 0:
            self._most: int | None = min(workers or gpus, gpus)
            self.size = min(self._most, max(1, int(ray.cluster_resources().get("GPU", 0))))
            threads = workers or _MOST_THREADS_FOR_A_GPU
        else:
            self._most = most_cpus(workers, on_cluster)
            self.size = workers or max(2, int(ray.cluster_resources().get("CPU", 0)))
        self._resources = resources_of_a_worker(on_gpu=bool(gpus))
        self._has_networks = bool(weights)
        self._worker = _Worker(scorer, {n: ray.put(w) for n, w in weights.items()}, gpus, threads)

    def score(
        self, shards: Sequence[Shard], writer: Writer, samples: dict[str, File], *, alone: bool
    ) -> Iterator[tuple[int, Report]]:
        """Reports, each with its shard's number. A shard whose worker dies is not tried again.

        An actor's death can take another shard with it, so to be `alone` each gets a task.
        """
        seconds = max(2, min(self._most or self.size, len(shards)) / _REPORTS_A_SECOND)
        here = ray.get_runtime_context().get_node_id()
        score = Work(partial(self._worker.score, writer, samples, here, seconds))
        options: dict[str, Any] = {"batch_size": 1, "batch_format": "pyarrow", **self._resources}
        dataset = dataset_of(shards)
        dataset.context.max_errored_blocks = -1
        if self._has_networks and not alone:
            most = min(self._most or self.size, len(shards))
            actors = ray.data.ActorPoolStrategy(
                min_size=1,
                max_size=most,
                initial_size=min(self.size, most),
                max_tasks_in_flight_per_actor=1,  # So that the last shards go to whoever is free.
            )
            options |= {"compute": actors, "max_restarts": 0, "max_task_retries": 0}
            reports = dataset.map_batches(ItemActor, fn_constructor_args=(score,), **options)
        else:
            options |= {"compute": ray.data.TaskPoolStrategy(size=self._most), "max_retries": 0}
            reports = dataset.map_batches(run_item, fn_args=(score,), **options)
        try:
            yield from results_of(reports)
        except ray.exceptions.ObjectLostError:
            raise ReportLostError from None

    def check(self) -> None:
        """Before images are blamed, see that a worker can score at all."""
        with ray_errors("The workers cannot run vcray"):
            task: Any = ray.remote(lambda worker: worker.try_out())
            ray.get(task.options(**self._resources).remote(self._worker))


def resources_of_a_worker(*, on_gpu: bool) -> dict[str, int]:
    """What each asks of Ray."""
    return {"num_cpus": 0, "num_gpus": 1} if on_gpu else {"num_cpus": 1}


class _Worker:
    """The weights come through Ray's object store, so the nodes download nothing."""

    def __init__(self, scorer: Scorer, weights: dict[str, Any], gpus: int, threads: int) -> None:
        self._scorer, self._weights, self._gpus, self._threads = scorer, weights, gpus, threads

    def score(
        self, writer: Writer, samples: dict[str, File], driver: str, seconds: float, shard: Shard
    ) -> Iterator[Report]:
        if ray.get_runtime_context().get_node_id() != driver:  # It may have joined only now.
            require_files(samples)
        return score_shard(shard, self._ready(), writer, min(self._threads, cores()), seconds)

    def try_out(self) -> None:
        scorer = self._ready()
        scorer.finish([scorer.measure(np.zeros((8, 8, 3), np.uint8))])

    def _ready(self) -> Scorer:
        device: Device = "auto" if self._gpus else "cpu"
        return load_networks(self._scorer, device, lambda name: ray.get(self._weights[name]))


def _gpus(placement: Placement, on_cluster: bool) -> int:
    """How many to take. A cluster's GPUs are dear and meant for training: only when asked."""
    has_own = not on_cluster and ray.cluster_resources().get("GPU")
    if placement.device == "gpu" or (placement.device == "auto" and has_own):
        resources = find_resources(Placement(device=placement.device), on_cluster, elastic=True)
        return resources.workers * resources.gpus
    return 0
