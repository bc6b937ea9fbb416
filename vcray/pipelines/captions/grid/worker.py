"""A worker's side of Ray Tune. The process stays for trial after trial."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import psutil
import ray
import torch
from threadpoolctl import threadpool_limits

from vcray.captions.training.events import Event, Progress
from vcray.errors import VcrayError
from vcray.pipelines.captions.grid.messages import Failed, Reached
from vcray.pipelines.captions.grid.parcel import Parcel
from vcray.pipelines.captions.grid.trial import run_trial
from vcray.pipelines.mailbox import GPU_NOT_FOUND, collect_parcel
from vcray.system.hardware import find_device

# Tune gives each trial a new thread, and malloc keeps what each thread has freed for that thread.
_TRIAL_THREAD = ThreadPoolExecutor(1)


@dataclass
class _Worker:
    mailbox: Any
    parcel: Parcel
    idle_since: float


@lru_cache(maxsize=1)
def _worker(name: str) -> _Worker:
    return _Worker(ray.get_actor(name), collect_parcel(name), psutil.Process().create_time())


def work(number: int, name: str, *, threads: int, use_gpu: bool) -> None:
    """Run one trial of the parcel in the mailbox of this name, and send it the outcome."""
    _TRIAL_THREAD.submit(_work, number, name, threads, use_gpu).result()


def _work(number: int, name: str, threads: int, use_gpu: bool) -> None:
    worker, device = _worker(name), find_device(use_gpu=use_gpu)
    put = worker.mailbox.put.remote

    def tell(event: Event) -> None:
        if isinstance(event, Progress):
            worker.mailbox.offer.remote(Reached(number, event.captions))

    if use_gpu and device.type == "cpu" and number == 0:
        put(GPU_NOT_FOUND)
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(threads):
            cell = worker.parcel.cells[number]
            outcome = run_trial(worker.parcel, cell, device, tell, worker.idle_since)
    except VcrayError as error:  # Another try would end the same way.
        ray.get(put(Failed(number, str(error))))
    else:
        (about,) = outcome.rows["trials"]
        worker.idle_since += sum(about[f"{s}_seconds"] for s in ("overhead", "train", "evaluate"))
        ray.get(put(outcome))
