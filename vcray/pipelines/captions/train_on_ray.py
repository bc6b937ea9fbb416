"""The driver's side of Ray Train. Its controller imports this too, so torch is left to workers."""

import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import ray
import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from vcray.captions.training.events import Checkpoint, Event
from vcray.errors import VcrayError
from vcray.pipelines.captions.mailbox import Trained, open_mailbox
from vcray.pipelines.captions.resources import RESTARTS, Resources
from vcray.pipelines.runtime import first_line
from vcray.progress import say

if TYPE_CHECKING:
    from vcray.captions.training.loop import Job


@dataclass(frozen=True)
class Team:
    """The workers of one run."""

    resources: Resources
    on_cluster: bool
    checkpoint_seconds: float

    def fit(self, job: "Job", resume: Checkpoint | None, hear: Callable[[Event], None]) -> Trained:
        """Train. If a worker or its node dies, Ray starts all again from the last checkpoint."""
        with (
            tempfile.TemporaryDirectory(prefix="vcray-", ignore_cleanup_errors=True) as scratch,
            open_mailbox(job, resume) as name,
        ):
            mailbox = ray.get_actor(name)
            # In a thread of its own, Ray Train leaves Ctrl-C to us; it would exit with status 0.
            trainer = threading.Thread(target=self._run, args=(name, scratch), daemon=True)
            trainer.start()
            while not isinstance(message := ray.get(mailbox.take.remote()), Trained):
                if isinstance(message, VcrayError):
                    raise message
                if isinstance(message, str):
                    say(message)
                else:
                    hear(message)
            trainer.join()
        return message

    def _run(self, mailbox: str, scratch: str) -> None:
        workers, cpus, gpus = self.resources
        try:
            DataParallelTrainer(
                partial(_work, self, mailbox, scratch),
                backend_config=_OwnProcessGroup(),
                scaling_config=ray.train.ScalingConfig(
                    num_workers=workers,
                    use_gpu=bool(gpus),
                    resources_per_worker={"GPU": gpus} if gpus else {"CPU": cpus},
                ),
                run_config=ray.train.RunConfig(
                    name=mailbox,
                    storage_path=scratch,
                    failure_config=ray.train.FailureConfig(max_failures=RESTARTS),
                ),
            ).fit()
        except Exception as error:
            cause = next(iter(getattr(error, "worker_failures", {}).values()), error)
            failure = VcrayError(f"Training failed: {first_line(cause)}")
            with suppress(ValueError, ray.exceptions.RayError):  # The driver has stopped waiting.
                if ray.is_initialized():
                    ray.get_actor(mailbox).put.remote(failure)


def _work(team: Team, mailbox: str, scratch: str) -> None:
    from vcray.pipelines.captions.train_worker import work

    work(team, mailbox, scratch)


class _SharedDevices(Backend):
    share_cuda_visible_devices = True  # NCCL's fastest paths need to see a node's other GPUs.


class _OwnProcessGroup(BackendConfig):
    """Ray's `TorchConfig` picks NCCL by what Ray was told of GPUs, not by what torch finds."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _SharedDevices
