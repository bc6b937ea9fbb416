"""An actor beside the driver, from which workers fetch a network's weights."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray

from vcray.pipelines.nodes import beside_the_driver


class Mailbox:
    """Holds the parcel that each worker starts from."""

    def __init__(self, parcel: list[Any]) -> None:
        self._parcel = parcel

    def parcel(self) -> list[Any]:
        """A reference in a list, so that Ray does not open it here."""
        return self._parcel


@contextmanager
def open_mailbox(parcel: object) -> Iterator[str]:
    """The value is the mailbox's name."""
    name = f"vcray-{uuid.uuid4().hex}"
    actor: Any = ray.remote(Mailbox).options(name=name, **beside_the_driver())
    handle = actor.remote([ray.put(parcel)])
    try:
        yield name
    finally:
        ray.kill(handle)


def collect_parcel(name: str) -> Any:
    """In a worker: what the driver gave to `open_mailbox`."""
    return ray.get(ray.get(ray.get_actor(name).parcel.remote())[0])
