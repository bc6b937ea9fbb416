"""Where a stage runs. None of this changes its results, so none of it is recorded."""

from collections.abc import Iterable

from pydantic import Field

from vcray.errors import UsageError
from vcray.settings import Device, Settings

CHECKPOINT_SECONDS = 120


def check_device(device: Device) -> None:
    """For a call that runs in this process, and so has no other use for a `Placement`."""
    Placement.of(device=device)


def check_interval(checkpoint_seconds: float) -> None:
    """Refuse a time between checkpoints that is none."""
    if not checkpoint_seconds >= 0:
        raise UsageError(f"--checkpoint-seconds is {checkpoint_seconds}: it should be 0 or more.")


def check_callbacks(callbacks: Iterable[object], base: type, name: str) -> None:
    """Refuse what Ray would, before an earlier run is overwritten."""
    if not all(isinstance(callback, base) for callback in callbacks):
        raise UsageError(f"Each of the callbacks should be an instance of {name}.")


class Placement(Settings):
    """The cluster, and what to take of it."""

    device: Device = "auto"
    """auto takes GPUs if any are running, and else CPUs. gpu has a cluster start them."""
    workers: int | None = Field(default=None, ge=1, le=65536)
    """How many processes share the work. Default: one a GPU, or else one with a node's cores."""
    address: str | None = None
    """HOST:PORT of a Ray cluster's head, or auto. Default: RAY_ADDRESS, or a private Ray."""


class GridPlacement(Placement):
    """The cluster, and each trial's share of it."""

    workers: int | None = Field(default=None, ge=1, le=65536)
    """How many trials run at once. Default: as many as the GPUs hold, or else one a core."""
    gpus_per_trial: float | None = Field(default=None, ge=0.01, le=1)
    """A trial's share of a GPU. Default: a quarter, or more if it needs more of the memory."""
