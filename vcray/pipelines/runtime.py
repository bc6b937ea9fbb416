"""Ray for the length of a stage: the cluster that was named, or else a private one."""

import logging
import os
import re
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

import ray
import ray.data

from vcray.errors import VcrayError, without_credentials
from vcray.pipelines.private_ray import private_ray
from vcray.pipelines.session import cluster_address, one_session, own_connection, program_has_ray
from vcray.progress import say

# Two threads that overlapped in `_quiet` would leave the program without warnings for good.
_quieting = threading.Lock()


@contextmanager
def ray_session(address: str | None, workers: int | None) -> Iterator[bool]:
    """Connect to Ray, quietly; the value says whether workers may be on other machines.

    A program that has already called `ray.init` keeps its connection. Ray's errors in the block
    become vcray's.
    """
    with one_session() as session, ray_errors("Ray failed"):
        if session.on_cluster is None:
            session.on_cluster = session.enter_context(_started(cluster_address(address), workers))
        yield session.on_cluster


@contextmanager
def ray_errors(what: str) -> Iterator[None]:
    """Raise what a task raised, if vcray expected it, and otherwise one line: `what: gist`."""
    try:
        yield
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), VcrayError):
            raise cause from None
        raise VcrayError(f"{what}: {first_line(error)}") from error


@contextmanager
def _started(cluster: str | None, workers: int | None) -> Iterator[bool]:
    with ExitStack() as stack:
        if program_has_ray():
            if _quieting.acquire(blocking=False):
                stack.callback(_quieting.release)
                stack.enter_context(_quiet())
            yield True
            return
        stack.enter_context(own_connection())
        stack.enter_context(_quiet())
        stack.enter_context(own_signals())
        if cluster:
            stack.enter_context(redirect_stdout(_WithoutRay(sys.stdout)))
            stack.callback(ray.shutdown)
            _connect(cluster)
        else:
            stack.enter_context(private_ray(workers))
        # `init` left this logger without a handler, so Python itself would print its warnings.
        logger, nowhere = logging.getLogger("ray"), logging.NullHandler()
        logger.addHandler(nowhere)
        stack.callback(logger.removeHandler, nowhere)
        yield bool(cluster)


def is_job() -> bool:
    """Whether `ray job submit` started this process."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def _connect(address: str) -> None:
    if "://" in address:
        raise VcrayError(
            f"{without_credentials(address)} is not the HOST:PORT of a Ray head. "
            "From outside a cluster, run vcray there with `ray job submit`."
        )
    say(f"Connecting to Ray at {address}")
    # A job brings its own code. Otherwise the nodes get this copy, so that all score alike.
    package = str(Path(__file__).parents[1])
    code = None if is_job() else {"py_modules": [package], "excludes": ["__pycache__"]}
    try:
        host, _, port = address.rpartition(":")
        if port.isdigit():  # Ray itself would keep trying for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, runtime_env=code, log_to_driver=False, configure_logging=False)
    except (OSError, OverflowError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise VcrayError(f"Cannot connect to Ray at {address}: {first_line(error)}") from error


class _WithoutRay:
    """Standard output, less what Ray's threads print there: each death, in colour."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if not threading.current_thread().name.startswith("ray_listen"):
            return self._stream.write(text)
        for address in re.findall(r"address: (\S+) .* marked dead", text):
            say(f"Ray has lost the node at {address}")
        return len(text)

    def flush(self) -> None:
        self._stream.flush()


def first_line(error: BaseException) -> str:
    """The gist of one of Ray's long errors."""
    cause = getattr(error, "cause", None) or error
    return str(cause).strip().partition("\n")[0]


@contextmanager
def own_signals() -> Iterator[None]:
    """Put back the signal handlers that Ray, Train and Tune replace for good."""
    numbers = signal.SIGTERM, signal.SIGINT, signal.SIGUSR1
    handlers = {number: signal.getsignal(number) for number in numbers}
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                signal.signal(number, handler)


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep Ray's logs to its own files."""
    handlers = [
        handler
        for name in ("ray", "ray.data")
        for handler in logging.getLogger(name).handlers
        if isinstance(handler, logging.StreamHandler)
    ]
    with ExitStack() as stack:
        for handler in handlers:
            stack.callback(handler.setLevel, handler.level)
            handler.setLevel(logging.CRITICAL)
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        yield
