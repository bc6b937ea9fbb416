"""Which of Ray's workers score: tasks of one core, or actors that keep a network loaded."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import ray
import ray.data

from vcray.complexity.scorer import Scorer
from vcray.pipelines.mailbox import open_mailbox
from vcray.pipelines.nodes import cpu_nodes, cpus_in
from vcray.pipelines.placement import Placement
from vcray.pipelines.resources import find_resources
from vcray.pipelines.score.job import Job
from vcray.pipelines.score.task import Orders, ScoringActor, score_batch

_MOST_THREADS_FOR_A_GPU = 16


class Crew(NamedTuple):
    """Workers for one table of entries."""

    orders: Orders
    expected: int
    """How many to cut the work for."""
    most: int | None

    def score(self, blocks: Any, count: int, *, in_actors: bool) -> Any:
        """From a data set of so many blocks to one of reports. Ray is told never to retry."""
        each: dict[str, Any] = {"batch_format": "pyarrow", **self.orders.resources}
        # With GPUs the public call insists on a batch size, which would join or cut the blocks.
        map_blocks = blocks.map_batches_internal if self.orders.on_gpu else blocks.map_batches
        if not in_actors:
            if self.orders.on_gpu:  # Else Ray would start a process for each task.
                each["max_calls"] = 0
            tasks = ray.data.TaskPoolStrategy(size=self.most)
            return map_blocks(
                score_batch, fn_args=(self.orders,), compute=tasks, max_retries=0, **each
            )
        most = min(self.most or self.expected, count)
        actors = ray.data.ActorPoolStrategy(
            min_size=1,
            max_size=most,
            initial_size=min(self.expected, most),
            max_tasks_in_flight_per_actor=1,  # So that the last batches go to whoever is free.
        )
        return map_blocks(
            ScoringActor,
            fn_constructor_args=(self.orders,),
            compute=actors,
            max_restarts=0,
            max_task_retries=0,
            **each,
        )


@contextmanager
def hire(scorer: Scorer, job: Job, on_cluster: bool) -> Iterator[Crew]:
    """The weights come through a mailbox beside the driver, so the nodes download nothing."""
    weights = {name: job.weights[name] for name in scorer.metrics if name in job.weights}
    with ExitStack() as stack:
        orders = Orders(scorer, on_cluster)
        if weights:
            orders = orders._replace(mailbox=stack.enter_context(open_mailbox(weights)))
        if weights and (gpus := _gpus(job, on_cluster)):
            threads = job.workers or _MOST_THREADS_FOR_A_GPU
            running = max(1, int(ray.cluster_resources().get("GPU", 0)))
            most = min(job.workers or gpus, gpus)
            yield Crew(orders._replace(on_gpu=True, threads=threads), min(running, most), most)
            return
        cpus = cpus_in(cpu_nodes(on_cluster))
        expected = job.workers or max(2, int(ray.cluster_resources().get("CPU", 0)))
        # With more tasks waiting than CPU nodes can take, the autoscaler would add GPU nodes
        # that offer CPUs. Ray Data still asks for one core more, so cluster.yaml's offer none.
        yield Crew(orders, expected, min(job.workers or cpus, cpus) if on_cluster else job.workers)


def _gpus(job: Job, on_cluster: bool) -> int:
    """How many to take. A cluster's GPUs are dear and meant for training: only when asked."""
    has_own = not on_cluster and ray.cluster_resources().get("GPU")
    if job.device == "gpu" or (job.device == "auto" and has_own):
        resources = find_resources(Placement(device=job.device), on_cluster, elastic=True)
        return resources.workers * resources.gpus
    return 0
