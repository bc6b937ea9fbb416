"""A worker's side of Ray Train: meet the others, and run the loop."""

import os
import sys
import uuid
from typing import TYPE_CHECKING, Any

import ray
import ray.train
import torch
import torch.distributed as dist
from ray.train._internal.utils import get_address_and_port
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import get_device
from safetensors.torch import save

from vcray.captions.training.events import Trained
from vcray.captions.training.loop import fit
from vcray.errors import VcrayError
from vcray.pipelines.mailbox import GPU_NOT_FOUND, Message, collect_parcel
from vcray.system.hardware import find_device

if TYPE_CHECKING:
    from vcray.pipelines.captions.train_on_ray import Team


def work(team: "Team", name: str, scratch: str) -> None:
    """Train on the job in the mailbox of this name, and send it the result."""
    mailbox, rank = ray.get_actor(name), ray.train.get_context().get_world_rank()
    resume: Any = ray.get(mailbox.last_checkpoint.remote())

    def tell(message: Message) -> None:
        ray.get(mailbox.put.remote(message))

    if rank == 0 and ray.get(mailbox.is_restart.remote()):
        tell(f"A worker was lost. Going on from the {'checkpoint' if resume else 'start'}")
    torch.set_num_threads(team.resources.threads)
    device = find_device(use_gpu=bool(team.resources.gpus))
    if device.type == "cuda":
        torch.cuda.set_device(device := get_device())
    elif team.resources.gpus and rank == 0:
        tell(GPU_NOT_FOUND)
    if team.resources.workers > 1:
        dist.init_process_group(
            "nccl" if device.type == "cuda" and dist.is_nccl_available() else "gloo",
            broadcast_from_rank_zero(_meeting_place(team.on_cluster, scratch)),
            world_size=team.resources.workers,
            rank=rank,
        )
    try:
        epochs, weights = fit(
            collect_parcel(name),
            device,
            tell,
            resume=resume,
            checkpoint_seconds=team.checkpoint_seconds,
        )
    except VcrayError as error:  # Another try would end the same way.
        tell(error)
        return
    if rank == 0:
        tell(Trained(epochs, save(weights)))
    if dist.is_initialized():
        dist.destroy_process_group()


def _meeting_place(on_cluster: bool, scratch: str) -> str:
    """On one machine it is a file, since torch's server would listen on every address."""
    if on_cluster:
        return "tcp://{}:{}".format(*get_address_and_port())
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    return f"file://{scratch}/{uuid.uuid4().hex}"
