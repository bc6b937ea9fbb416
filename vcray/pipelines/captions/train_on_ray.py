"""The driver's side of Ray Train. Its controller imports this too, so torch is left to workers."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import ray
import ray.train
from ray.train.backend import Backend, BackendConfig
from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from vcray.captions.training.events import Checkpoint, Event, Trained
from vcray.errors import VcrayError
from vcray.pipelines.mailbox import messages, open_mailbox
from vcray.pipelines.nodes import beside_the_driver
from vcray.pipelines.resources import RESTARTS, Resources
from vcray.pipelines.runtime import first_line
from vcray.progress import say
from vcray.system.gc_tuning import few_full_collections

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
            # In a task, Ray Train leaves this process free to listen. It also leaves us Ctrl-C,
            # which it would turn into exit status 0.
            task: Any = ray.remote(_run).options(max_retries=0, **beside_the_driver())
            running = task.remote(self, name, scratch)
            try:
                for message in messages(name, running):
                    if isinstance(message, Trained):
                        ray.get(running)
                        return message
                    if isinstance(message, VcrayError):
                        raise message
                    if isinstance(message, str):
                        say(message)
                    else:
                        hear(message)
            except BaseException:  # Not after success: cancelling a task as it ends crashes Ray.
                ray.cancel(running, force=True)
                raise
        raise VcrayError(f"Training failed: {ray.get(running)}")


def _run(team: Team, mailbox: str, scratch: str) -> str | None:
    """The value is why training failed, if it did."""
    workers, cpus, gpus = team.resources
    trainer = DataParallelTrainer if team.on_cluster else _PrivateTrainer
    try:
        trainer(
            partial(_work, team, mailbox, scratch),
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
    except ray.train.TrainingFailedError as error:
        cause = next(iter(getattr(error, "worker_failures", {}).values()), error)
        return first_line(cause) or type(cause).__name__
    return None


@few_full_collections()
def _work(team: Team, mailbox: str, scratch: str) -> None:
    from vcray.pipelines.captions.train_worker import work

    work(team, mailbox, scratch)


class _PrivateTrainer(DataParallelTrainer):
    """Without the cleaner of placement groups, which waits 12 s for a dashboard that is not there.

    A private Ray ends with the command, so nothing can be left behind.
    """

    def _create_default_callbacks(self) -> list[Any]:
        callbacks = super()._create_default_callbacks()
        return [each for each in callbacks if not isinstance(each, PlacementGroupCleanerCallback)]


class _SharedDevices(Backend):
    share_cuda_visible_devices = True  # NCCL's fastest paths need to see a node's other GPUs.


class _OwnProcessGroup(BackendConfig):
    """Ray's `TorchConfig` picks NCCL by what Ray was told of GPUs, not by what torch finds."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _SharedDevices
