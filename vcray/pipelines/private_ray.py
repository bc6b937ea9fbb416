"""A Ray of vcray's own, which keeps to this machine and ends with its session."""

import os
import re
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest import mock

import joblib
import psutil
import ray
from ray._private import ray_constants
from ray._private.node import Node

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
# A socket's path may have 103 bytes, and Ray adds 68 to that of the temporary folder.
_LONGEST_TMPDIR = 35


@contextmanager
def private_ray(workers: int | None) -> Iterator[None]:
    """Run Ray with so many CPUs: by default, those that this process may use."""
    with ExitStack() as stack:
        variables = dict(_PRIVATE)
        tmpdir = os.environ.get("RAY_TMPDIR") or os.environ.get("TMPDIR", "")
        if len(os.fsencode(tmpdir)) > _LONGEST_TMPDIR:
            short = tempfile.TemporaryDirectory("", "vcray-", "/tmp", ignore_cleanup_errors=True)
            variables["RAY_TMPDIR"] = stack.enter_context(short)
        stack.enter_context(_ray_variables(variables))
        stack.enter_context(_on_loopback())
        stack.callback(ray.shutdown)
        ray.init(
            "local",
            # Ray's own count ignores CPU affinity, and rounds a container's half core down to none.
            num_cpus=workers or joblib.cpu_count(),
            include_dashboard=False,
            log_to_driver=False,
            configure_logging=False,
        )
        stack.enter_context(_agents_watched())
        yield


@contextmanager
def _ray_variables(values: dict[str, str]) -> Iterator[None]:
    """Put back only these afterwards, since other threads go on using the environment."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Keep Ray to 127.0.0.1. It has no options for this, hence the narrow pin on its version."""
    with (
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
