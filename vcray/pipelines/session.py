"""One Ray session for several steps, started by the first that needs it. This loads no Ray."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar

from vcray.errors import UsageError
from vcray.progress import say


class Session(ExitStack):
    """Holds Ray open."""

    on_cluster: bool | None = None
    """None until Ray has been started."""
    gpu_problem: str | None = None
    """Why torch cannot use Ray's GPUs. It is empty if torch can, and None until one is tried."""


_current: ContextVar[Session | None] = ContextVar("session", default=None)

# A process has one connection to Ray. This is locked while that is vcray's, not the program's.
_connection = threading.Lock()
_connection_changes = threading.Condition()


@contextmanager
def one_session(*, needs_workers: bool = True) -> Iterator[Session]:
    """Every `ray_session` in this block is the same one, and it ends with the outermost block."""
    if needs_workers and is_in_busy_worker():
        raise UsageError(
            "This call starts Ray workers, which could wait for ever for the CPU or GPU that the "
            "calling task or actor holds. Call it from the driver, or give the caller num_cpus=0."
        )
    if outer := _current.get():
        yield outer
        return
    with Session() as session:
        session.callback(_current.reset, _current.set(session))
        yield session


@contextmanager
def own_connection() -> Iterator[None]:
    """The right to start and end Ray. Threads take turns, since Ray ends with its thread."""
    with _connection_changes:
        if _connection.locked():
            say("Waiting for another thread to finish with Ray")
        _connection_changes.wait_for(lambda: _connection.acquire(blocking=False))
    try:
        yield
    finally:
        with _connection_changes:
            _connection.release()
            _connection_changes.notify_all()


@contextmanager
def ray_variables(values: dict[str, str]) -> Iterator[None]:
    """Set these in the environment, and put back only these, since other threads use it too."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before:
            os.environ.pop(name, None)
        os.environ.update(before)


def program_has_ray() -> bool:
    """Whether the program is connected to Ray by itself, or runs in one of Ray's workers."""
    if "ray" not in sys.modules:
        return False
    import ray  # Another thread may be halfway through importing it.

    with _connection_changes:
        return not _connection.locked() and ray.is_initialized()


def is_in_busy_worker() -> bool:
    """Whether this runs in a Ray task or actor that holds a CPU or a GPU."""
    if program_has_ray():
        import ray

        with suppress(AssertionError):  # Ray's answer to a driver.
            held = ray.get_runtime_context().get_assigned_resources()  # type: ignore[no-untyped-call, unused-ignore]
            return bool(held.get("CPU") or held.get("GPU"))
    return False


def say_starting(purpose: str) -> None:
    """Tell of the wait for Ray, if there is one, before Ray is imported."""
    is_started = (session := _current.get()) and session.on_cluster is not None
    say(f"{'Using' if is_started or program_has_ray() else 'Starting'} Ray {purpose}")


def cluster_address(address: str | None) -> str | None:
    """The cluster that is named: by the user, or by Ray to a job."""
    address = address or os.environ.get("RAY_ADDRESS")
    return None if address in {"", "local"} else address


def is_on_cluster(address: str | None) -> bool:
    """Whether workers may be on other machines: what `ray_session` gives, without starting it."""
    if (session := _current.get()) and session.on_cluster is not None:
        return session.on_cluster
    return bool(cluster_address(address)) or program_has_ray()
