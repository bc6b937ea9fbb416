"""A Ray of vcray's own, which keeps to this machine and ends with its session."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest import mock

import joblib
import psutil
import ray
from ray._private import ray_constants
from ray._private.node import Node

from vcray.pipelines.session import ray_variables

_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Else Ray turns 127.0.0.1 into the LAN address.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_PROMETHEUS_HOST": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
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
        stack.callback(_reread_authentication)
        stack.enter_context(ray_variables(variables))
        _reread_authentication()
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


def private_trainer(train_loop: Callable[[Any], Any], **options: Any) -> Any:
    """A `TorchTrainer` whose workers meet in a file, as torch's store would listen everywhere."""
    from ray.train.backend import Backend, BackendConfig
    from ray.train.torch import TorchTrainer

    class FileBackend(Backend):
        share_cuda_visible_devices = True  # NCCL's fastest paths need to see the other GPUs.

        def on_start(self, worker_group: Any, backend_config: Any) -> None:
            with tempfile.NamedTemporaryFile(
                prefix="vcray-", delete=len(worker_group) == 1
            ) as file:
                worker_group.execute(_join_group, backend_config.backend, file.name)

    class FileConfig(BackendConfig):
        backend = None  # The trainer fills it in.
        backend_cls = FileBackend

    class Trainer(TorchTrainer):
        def _create_default_callbacks(self) -> list[Any]:
            """The cleaner waits 12 s for a dashboard. A private Ray leaves nothing to clean."""
            callbacks = super()._create_default_callbacks()  # type: ignore[misc, unused-ignore]
            return [each for each in callbacks if "Cleaner" not in type(each).__name__]

    config: Any = FileConfig()
    return Trainer(train_loop, torch_config=config, **options)


def _join_group(backend: str, path: str) -> None:
    import torch
    from ray.train import get_context
    from ray.train.torch import get_device

    if backend == "nccl":
        torch.cuda.set_device(get_device())
    if (size := get_context().get_world_size()) > 1:
        loopback = "lo0" if sys.platform == "darwin" else "lo"
        os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
        rank = get_context().get_world_rank()
        torch.distributed.init_process_group(backend, f"file://{path}", world_size=size, rank=rank)


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Keep Ray to 127.0.0.1. It has no options for this, so its tested versions are pinned."""
    with (
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
        # Even with the dashboard and usage statistics off, this probes cloud metadata addresses.
        mock.patch.object(Node, "start_api_server"),
        # Nothing to scale and no logs to forward: these two would only take time from the work.
        mock.patch.object(Node, "start_monitor"),
        mock.patch.object(Node, "start_log_monitor"),
        # It would print each worker's death among the results.
        mock.patch("ray._private.worker.print_to_stdstream"),
    ):
        yield


def _reread_authentication() -> None:
    """Ray reads its mode and its token from the environment once, and would go on using them."""
    core: Any = ray._raylet  # type: ignore[attr-defined, unused-ignore]
    core.Config.initialize("")
    core.AuthenticationTokenLoader.instance().reset_cache()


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
