"""The study as one Ray task. Its inputs and results travel by value, so it needs no shared disk."""

import time
from contextlib import suppress
from typing import Any

import ray

from vcray.importance.scenes import DescribedScene, Scenes, Sentences
from vcray.importance.settings import RULES, ImportanceSettings
from vcray.importance.split import SceneSplit
from vcray.importance.tables import Study
from vcray.pipelines.nodes import beside_the_driver, cpu_nodes
from vcray.pipelines.runtime import ray_errors, ray_session
from vcray.progress import say
from vcray.system import nltk_data
from vcray.system.threads import cores

Inputs = tuple[Scenes, Sentences, list[DescribedScene], SceneSplit, ImportanceSettings]

_SECONDS_BETWEEN_LOOKS = 0.5


class StudyTask:
    """It starts at once, and needs `one_session` around it until its result has been taken."""

    def __init__(self, inputs: Inputs, address: str | None) -> None:
        with ray_session(address, workers=min(len(RULES), cores())) as on_cluster:
            if not on_cluster:  # A download, if it needs one, is told of only from this process.
                nltk_data.require(nltk_data.WORDNET)
            threads = min(len(RULES), int(max(node.cpus for node in cpu_nodes(on_cluster))))
            task: Any = ray.remote(_study).options(num_cpus=threads)
            log: Any = ray.remote(_Log).options(**beside_the_driver())
            self._log = log.remote()
            self._running = task.remote(inputs, threads, self._log)
            if on_cluster:  # A node that holds a result is never idle, and so would be kept.
                bring: Any = ray.remote(lambda result: result).options(**beside_the_driver())
                self._running = bring.remote(self._running)

    def has_ended(self, seconds: float = 0) -> bool:
        """Whether `result` would return at once, after waiting for that this long at most."""
        return bool(ray.wait([self._running], timeout=seconds, fetch_local=False)[0])

    def result(self) -> tuple[Study, float]:
        """Wait for the study, and the seconds that it took."""
        with ray_errors("The study failed on Ray"):
            self._show_progress()
            study, seconds = ray.get(self._running)
        ray.kill(self._log)
        return study, seconds

    def _show_progress(self) -> None:
        """The study does not depend on its log: if that is lost, only the progress ends."""
        shown = 0
        with suppress(ray.exceptions.RayActorError):
            while not self.has_ended(_SECONDS_BETWEEN_LOOKS):
                for step in ray.get(self._log.steps.remote())[shown:]:
                    say(step)
                    shown += 1


class _Log:
    """The steps that have begun: each once, also if Ray has run the task again."""

    def __init__(self) -> None:
        self._steps: dict[str, None] = {}

    def add(self, step: str) -> None:
        self._steps[step] = None

    def steps(self) -> list[str]:
        return list(self._steps)


def _study(inputs: Inputs, threads: int, log: Any) -> tuple[Study, float]:
    from vcray.importance.study import run_study  # The driver has no use for the learners.

    nltk_data.require(nltk_data.WORDNET)
    started = time.monotonic()
    return run_study(*inputs, threads, log.add.remote), time.monotonic() - started
