"""An actor beside the driver, through which it and its workers need no shared disk.

It imports no torch, so that it starts at once.
"""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray

from vcray.captions.training.events import Checkpoint, Event, Trained
from vcray.errors import VcrayError
from vcray.pipelines.nodes import beside_the_driver

Message = Event | Trained | VcrayError | str
"""A string is for the user."""
GPU_NOT_FOUND = "Ray lists a GPU that the workers' torch does not find, so they train on CPUs."


class Mailbox:
    """The parcel that each worker starts from, the last checkpoint, and messages for the driver."""

    def __init__(self, parcel: list[Any], checkpoint: Checkpoint | None) -> None:
        self._parcel, self._checkpoint = parcel, checkpoint
        self._messages: asyncio.Queue[Message] = asyncio.Queue(maxsize=1)
        self._starts = 0

    async def parcel(self) -> list[Any]:
        """A reference in a list, so that Ray does not open it here."""
        return self._parcel

    async def last_checkpoint(self) -> Checkpoint | None:
        """Where a new worker goes on from."""
        return self._checkpoint

    async def is_restart(self) -> bool:
        """Whether a worker has asked this before."""
        self._starts += 1
        return self._starts > 1

    async def put(self, message: Message) -> None:
        """Waits while the driver is behind, so that checkpoints never pile up."""
        if isinstance(message, Checkpoint):
            self._checkpoint = message
        await self._messages.put(message)

    async def offer(self, message: Message) -> None:
        """For a sender that does not wait: dropped while the driver is behind.

        Ray runs 1,000 of an actor's calls at once, so as many waiting puts would shut `take` out.
        """
        if not self._messages.full():
            self._messages.put_nowait(message)

    async def take(self) -> Message:
        """The next message, when there is one."""
        return await self._messages.get()


@contextmanager
def open_mailbox(parcel: object, checkpoint: Checkpoint | None = None) -> Iterator[str]:
    """The value is the mailbox's name. A worker that outlives it ends at its next message."""
    name = f"vcray-{uuid.uuid4().hex}"
    actor: Any = ray.remote(Mailbox).options(name=name, **beside_the_driver())
    handle = actor.remote([ray.put(parcel)], checkpoint)
    try:
        yield name
    finally:
        ray.kill(handle)


def messages(name: str, running: Any) -> Iterator[Any]:
    """What the workers send, until the task that is `running` them returns a reason to give up."""
    mailbox = ray.get_actor(name)
    while True:
        taking: Any = mailbox.take.remote()
        if running in ray.wait([taking, running])[0] and ray.get(running):
            return
        yield ray.get([taking])[0]


def collect_parcel(name: str) -> Any:
    """In a worker: what the driver gave to `open_mailbox`."""
    return ray.get(ray.get(ray.get_actor(name).parcel.remote())[0])
