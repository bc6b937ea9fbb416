"""Ray for the length of a stage: the cluster that was named, or else a private one."""

import logging
import os
import re
import signal
import socket
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import ray
import ray.data

import vcray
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
        stack.enter_context(_own_signals())
        stack.enter_context(mock.patch("ray._private.worker.print_to_stdstream", _tell_of_losses))
        if cluster:
            stack.callback(ray.shutdown)
            _connect(cluster)
        else:
            stack.enter_context(private_ray(workers))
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
    code = None if is_job() else {"py_modules": [vcray], "excludes": ["__pycache__"]}
    try:
        host, _, port = address.rpartition(":")
        if port.isdigit():  # Ray itself would keep trying for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, runtime_env=code, log_to_driver=False, configure_logging=False)
    except (OSError, OverflowError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise VcrayError(f"Cannot connect to Ray at {address}: {first_line(error)}") from error


def _tell_of_losses(news: dict[str, Any], **_: Any) -> None:
    """Ray would print every death to standard output, in colour, among the results."""
    for address in re.findall(r"address: (\S+) .* marked dead", " ".join(news["lines"])):
        say(f"Ray has lost the node at {address}")


def first_line(error: BaseException) -> str:
    """The gist of one of Ray's long errors."""
    cause = getattr(error, "cause", None) or error
    return str(cause).strip().partition("\n")[0]


@contextmanager
def _own_signals() -> Iterator[None]:
    """Put back the handler of SIGTERM, which Ray replaces for good."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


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
