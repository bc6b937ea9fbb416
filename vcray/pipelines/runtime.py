"""Ray for the length of a stage: the cluster that was named, or else a private one."""

import logging
import os
import re
import secrets
import signal
import socket
import subprocess
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest import mock

import psutil
import ray
import ray.data
from ray._private import ray_constants
from ray._private.node import Node

import vcray
from vcray.errors import VcrayError, without_credentials
from vcray.pipelines.session import cluster_address, one_session
from vcray.progress import say

_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Else Ray turns 127.0.0.1 into the LAN address.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_PROMETHEUS_HOST": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",  # It is also how late the end of training is seen.
    "RAY_AUTH_MODE": "token",  # Other users of this machine can reach 127.0.0.1 too.
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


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
        stack.enter_context(_quiet())
        if ray.is_initialized():
            yield True
            return
        stack.enter_context(_own_signals())
        stack.enter_context(mock.patch("ray._private.worker.print_to_stdstream", _tell_of_losses))
        if not cluster:
            stack.enter_context(_private())
        stack.callback(ray.shutdown)
        if cluster:
            _connect(cluster)
        else:
            ray.init(
                "local",
                num_cpus=workers,
                include_dashboard=False,
                log_to_driver=False,
                configure_logging=False,
            )
            stack.enter_context(_agents_watched())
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
def _private() -> Iterator[None]:
    """Keep Ray to 127.0.0.1. It has no options for this, hence the narrow pin on its version."""
    with (
        mock.patch.dict(os.environ, _PRIVATE),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
        # Even with the dashboard and usage statistics off, this probes cloud metadata addresses.
        mock.patch.object(Node, "start_api_server"),
        # Nothing to scale and no logs to forward: these two would only take time from the work.
        mock.patch.object(Node, "start_monitor"),
        mock.patch.object(Node, "start_log_monitor"),
    ):
        # This process may have read another cluster's token, and Ray would go on using it.
        loader: Any = ray._raylet.AuthenticationTokenLoader  # type: ignore[attr-defined, unused-ignore]
        loader.instance().reset_cache()
        yield


@contextmanager
def _agents_watched() -> Iterator[None]:
    """If this process is killed, end Ray's two agents too: they alone would stay for minutes."""
    node: Any = ray._private.worker._global_node
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    agents = []
    for child in raylet.children():
        with suppress(psutil.Error):
            if re.search(r"Agent|agent\.py|agent/main\.py", " ".join(child.cmdline()[:3])):
                agents.append(str(child.pid))
    # `read` returns when our end of the pipe closes.
    command = ["sh", "-c", 'read _; kill -9 "$@" 2>/dev/null', "sh", *agents]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watcher:
        try:
            yield
        finally:
            watcher.kill()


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
