"""The study as one Ray task, which writes its results to the run's folder."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa
import ray
from ray.util.queue import Queue

from vcray.importance.scenes import DescribedScene, Scenes, Sentences
from vcray.importance.settings import RULES, ImportanceSettings
from vcray.importance.split import SceneSplit
from vcray.pipelines.importance.files import MODELS
from vcray.pipelines.nodes import beside_the_driver, cpu_nodes
from vcray.pipelines.runtime import ray_errors, ray_session
from vcray.pipelines.shared_storage import require_shared
from vcray.progress import say
from vcray.storage.output import Output
from vcray.system import nltk_data
from vcray.system.threads import cores

Inputs = tuple[Scenes, Sentences, list[DescribedScene], SceneSplit, ImportanceSettings]

_SECONDS_BETWEEN_LOOKS = 0.5


class Destination(NamedTuple):
    """The folder, and what the driver has found for it."""

    folder: Output
    samples: pa.Table
    counts: dict[str, int]
    seconds_to_read: float


class StudyTask:
    """It starts at once, and needs `one_session` around it until it has been waited for."""

    def __init__(self, inputs: Inputs, destination: Destination, address: str | None) -> None:
        with ray_session(address, workers=min(len(RULES), cores())) as on_cluster:
            if not on_cluster:  # A download, if it needs one, is told of only from this process.
                nltk_data.require(nltk_data.WORDNET)
            threads = min(len(RULES), int(max(node.cpus for node in cpu_nodes(on_cluster))))
            require_shared([], destination.folder.location)
            if destination.folder.is_new:  # Finds a folder that cannot be written, before the work.
                destination.folder.begin()
            task: Any = ray.remote(_study).options(num_cpus=threads)
            self._steps = Queue(actor_options=beside_the_driver())
            self._running = task.remote(inputs, threads, destination, self._steps)

    def has_ended(self, seconds: float = 0) -> bool:
        """Whether `wait` would return at once, after waiting for that this long at most."""
        return bool(ray.wait([self._running], timeout=seconds)[0])

    def wait(self) -> None:
        """Show each step once, also if Ray runs the task again, until the results are stored."""
        shown = set()
        with ray_errors("The study failed on Ray"):
            with suppress(ray.exceptions.RayActorError):  # Only the progress is lost.
                while not self.has_ended(_SECONDS_BETWEEN_LOOKS):
                    for step in self._steps.get_nowait_batch(self._steps.size()):
                        if step not in shown:
                            say(step)
                        shown.add(step)
            ray.get(self._running)


def _study(inputs: Inputs, threads: int, destination: Destination, steps: Queue) -> None:
    from vcray.importance.study import run_study  # The driver has no use for the learners.

    def on_step(step: str) -> None:
        with suppress(ray.exceptions.RayActorError):
            steps.put(step)

    nltk_data.require(nltk_data.WORDNET)
    started, (folder, samples, counts, seconds_to_read) = time.monotonic(), destination
    study = run_study(*inputs, threads, on_step)
    timings = {"read": seconds_to_read, "study": time.monotonic() - started}
    folder.begin()  # An earlier run was whole until now.
    for name, table in (study.tables._asdict() | {"samples": samples}).items():
        folder.write_table(name, table)
    for rule, model in study.models.items():
        folder.write(MODELS[rule], model)
    folder.finish(counts, timings)
