"""The training loop on Ray Train. Workers get all they need from this process, and report to it."""

import asyncio
import os
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ray
import ray.train
import ray.train.torch
import torch
import torch.distributed as dist
from ray.train._internal.utils import get_address_and_port
from ray.train.backend import Backend, BackendConfig
from ray.train.collective import broadcast_from_rank_zero
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from vcray.captions.hardware import find_device
from vcray.captions.training.events import Checkpoint, Event
from vcray.captions.training.loop import Job, Outcome, fit
from vcray.errors import VcrayError
from vcray.pipelines.captions.resources import Resources
from vcray.pipelines.runtime import first_line

_RESTARTS = 3
_Message = Event | Outcome | VcrayError


@dataclass(frozen=True)
class Team:
    """The workers of one run."""

    resources: Resources
    on_cluster: bool
    checkpoint_seconds: float

    def fit(self, job: Job, resume: Checkpoint | None, hear: Callable[[Event], None]) -> Outcome:
        """Train. If a worker or its node dies, Ray starts all again from the last checkpoint."""
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        mailbox: Any = (
            ray.remote(_Mailbox).options(num_cpus=0, scheduling_strategy=here).remote(resume)
        )
        with tempfile.TemporaryDirectory(prefix="vcray-", ignore_cleanup_errors=True) as scratch:
            # In a thread of its own, Ray Train leaves Ctrl-C to us; it would exit with status 0.
            trainer = threading.Thread(target=self._run, args=(job, mailbox, scratch), daemon=True)
            trainer.start()
            try:
                while not isinstance(message := ray.get(mailbox.take.remote()), Outcome):
                    if isinstance(message, VcrayError):
                        raise message
                    hear(message)
                trainer.join()
            except ray.exceptions.RayError as error:
                raise VcrayError(f"Ray failed: {first_line(error)}") from error
            finally:
                ray.kill(mailbox)  # A worker that is still there ends at its next report.
        return message

    def _run(self, job: Job, mailbox: Any, scratch: str) -> None:
        workers, cpus, gpus = self.resources
        try:
            DataParallelTrainer(
                self._work,
                train_loop_config={"job": ray.put(job), "mailbox": mailbox, "scratch": scratch},
                backend_config=_OwnProcessGroup(),
                scaling_config=ray.train.ScalingConfig(
                    num_workers=workers,
                    use_gpu=bool(gpus),
                    resources_per_worker={"GPU": gpus} if gpus else {"CPU": cpus},
                ),
                run_config=ray.train.RunConfig(
                    name="vcray",
                    storage_path=scratch,
                    failure_config=ray.train.FailureConfig(max_failures=_RESTARTS),
                ),
            ).fit()
        except Exception as error:
            cause = next(iter(getattr(error, "worker_failures", {}).values()), error)
            if ray.is_initialized():
                mailbox.put.remote(VcrayError(f"Training failed: {first_line(cause)}"))

    def _work(self, config: dict[str, Any]) -> None:
        mailbox = config["mailbox"]

        def tell(message: _Message) -> None:
            ray.get(mailbox.put.remote(message))

        torch.set_num_threads(self.resources.threads)
        if self.resources.gpus and torch.cuda.is_available():
            torch.cuda.set_device(ray.train.torch.get_device())
        device = find_device(use_gpu=bool(self.resources.gpus))
        try:
            with self._process_group(device, config["scratch"]):
                outcome = fit(
                    ray.get(config["job"]),
                    device,
                    tell,
                    resume=ray.get(mailbox.last_checkpoint.remote()),
                    checkpoint_seconds=self.checkpoint_seconds,
                )
        except VcrayError as error:  # Another try would end the same way.
            tell(error)
        else:
            if ray.train.get_context().get_world_rank() == 0:
                tell(outcome)

    @contextmanager
    def _process_group(self, device: torch.device, scratch: str) -> Iterator[None]:
        """On one machine, workers meet in a file: torch's server would listen on every address."""
        if self.resources.workers == 1:
            yield
            return
        if self.on_cluster:
            place = "tcp://{}:{}".format(*get_address_and_port())
        else:
            place = f"file://{scratch}/{uuid.uuid4().hex}"
            loopback = "lo0" if sys.platform == "darwin" else "lo"
            os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
        dist.init_process_group(
            "nccl" if device.type == "cuda" and dist.is_nccl_available() else "gloo",
            broadcast_from_rank_zero(place),
            world_size=self.resources.workers,
            rank=ray.train.get_context().get_world_rank(),
        )
        yield
        dist.destroy_process_group()


class _Mailbox:
    """Messages from the workers, and the checkpoint that a new worker starts from."""

    def __init__(self, checkpoint: Checkpoint | None) -> None:
        self._checkpoint = checkpoint
        self._messages: asyncio.Queue[_Message] = asyncio.Queue(maxsize=1)

    async def put(self, message: _Message) -> None:
        if isinstance(message, Checkpoint):
            self._checkpoint = message
        await self._messages.put(message)

    async def take(self) -> _Message:
        return await self._messages.get()

    async def last_checkpoint(self) -> Checkpoint | None:
        return self._checkpoint


class _SharedDevices(Backend):
    share_cuda_visible_devices = True  # NCCL's fastest paths need to see a node's other GPUs.


class _OwnProcessGroup(BackendConfig):
    """Ray's `TorchConfig` picks NCCL by what Ray was told of GPUs, not by what torch finds."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _SharedDevices
