"""A real Ray cluster on this machine: a head with no CPUs, its job server, and worker nodes.

No node can import this checkout's vcray, so it has to come with the work. A worker sees neither
the disk of another node nor the folders in `hidden`. All of it needs root, for mount namespaces.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from tests.support.commands import started, wait_for
from tests.support.s3 import free_ports

PROJECT = Path(__file__).parents[2]
RAY = Path(sys.executable).with_name("ray")

needs_namespaces = pytest.mark.skipif(
    subprocess.run("unshare --net --mount true", shell=True, capture_output=True).returncode != 0,
    reason="needs Linux namespaces, and so root",
)

_FAKE_HEAD = "f" * 51 + "00000"  # The id by which Ray's fake provider knows the head.
_STEPS = ("initialization", "setup", "head_setup", "worker_setup")
_HOOKS = PROJECT / "tests/pipelines/hooks"
_STORE_BYTES = 500 << 20


class Cluster:
    """Every node starts with `env`, as it would have its role on AWS.

    With `node_types`, such as {"cpu": ({"CPU": 1}, 2)}, Ray's autoscaler starts up to that many of
    each, on the head's disk, and ends them after `idle_seconds`. As a `sidecar` it runs apart from
    the head, as on KubeRay. Without `node_types`, call `add_node`.
    """

    def __init__(self, env=None, *, hidden=(), node_types=None, idle_seconds=300, sidecar=False):
        self._hidden, self._sidecar = hidden, sidecar
        self._node_types, self._idle_seconds = node_types, idle_seconds
        self._port, self._http_port, self._agent_port = free_ports(3)
        # Ray turns 127.0.0.1 into the LAN address, unless told that there is one machine only.
        self._ip = "127.0.0.1" if node_types else "127.0.0.2"
        self.address = f"{self._ip}:{self._port}"
        self.url = f"http://127.0.0.1:{self._http_port}"
        self.token = secrets.token_hex(32)
        self.nodes = []
        self.env = {
            "RAY_ADDRESS": self.address,
            "RAY_API_SERVER_ADDRESS": self.url,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": self.token,
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0" if node_types else "1",
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        """What a command needs to reach the cluster, be it `vcray` or `ray job`."""
        self._node_env = {
            **self.env,
            "RAY_ADDRESS": "",
            "RAY_PROMETHEUS_HOST": "disabled",
            "RAY_enable_autoscaler_v2": "1",  # As `ray up` and KubeRay have it.
            "RAY_health_check_period_ms": "1000",  # A dead node is known in seconds.
            "AUTOSCALER_UPDATE_INTERVAL_S": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "GLOO_SOCKET_IFNAME": "lo",
            "PATH": f"{RAY.parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(_HOOKS),
            "VCRAY_TEST_PRETEND_GPU": "1",
            **(env or {}),
        }

    def __enter__(self):
        with ExitStack() as self._stack:
            self.disk = self._new_disk()
            # Without this file in its home, the head probes the clouds' metadata addresses.
            (self.disk / "ray_bootstrap_config.yaml").write_text("{}")
            options = ["--head", f"--port={self._port}", "--num-cpus=0"]
            options += [f"--temp-dir={self.disk}", "--dashboard-host=127.0.0.1"]
            options += [f"--dashboard-port={self._http_port}"]
            options += [f"--dashboard-agent-listen-port={self._agent_port}"]
            options += [f"--node-ip-address={self._ip}"]
            env, config = {}, f"--autoscaling-config={self.disk}/cluster.yaml"
            if self._node_types:
                (self.disk / "cluster.yaml").write_text(json.dumps(self._autoscaling()))
                options.append("--no-monitor" if self._sidecar else config)
                env = {"RAY_FAKE_CLUSTER": "1", "RAY_CLOUD_INSTANCE_ID": _FAKE_HEAD}
                env |= {"RAY_NODE_TYPE_NAME": "ray.head.default"}
                env |= {"PYTHONPATH": f"{self.disk}{os.pathsep}{_HOOKS}"}
                shutil.copy(Path(__file__).with_name("fake_provider.py"), self.disk)
            self.head = self._start(self.disk, _ray_start(options), [], env)
            self._wait(self.head, (self.disk / "ray_current_cluster").exists)
            if self._sidecar:
                monitor = [sys.executable, "-m", "ray.autoscaler.v2.monitor", config]
                monitor += [f"--gcs-address={self.address}", f"--logs-dir={self.disk}"]
                monitor += ["--logging-rotate-bytes=0", "--logging-rotate-backup-count=0"]
                self._start(self.disk, monitor, [], env)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def add_node(self, cpus=1, gpus=0, env=None, prefix=()):
        """Start a worker node and wait for it. `kill_family()` of the value is a power cut."""
        disk, ip = self._new_disk(), f"127.0.0.{len(self.nodes) + 3}"
        mounts = [["mount", "--bind", disk, self.disk]]
        mounts += [_cover(other.disk) for other in self.nodes]
        mounts += [_cover(folder) for folder in self._hidden]
        options = [f"--address={self.address}", f"--node-ip-address={ip}"]
        options += [f"--num-cpus={cpus}", f"--num-gpus={gpus}", "--dashboard-agent-listen-port=0"]
        node = self._start(disk, [*prefix, *_ray_start(options)], mounts, env or {})
        node.disk, node.ip = disk, ip
        self.nodes.append(node)
        self._wait(node, lambda: any(each["node_ip"] == ip for each in self.workers()))
        return node

    def workers(self, state="ALIVE"):
        """Ray's own rows for the worker nodes."""
        rows = self.get("/api/v0/nodes?detail=1")["data"]["result"]["result"]
        return [row for row in rows if not row["is_head_node"] and state in {None, row["state"]}]

    def submit(self, *arguments, env=None):
        """Run `ray job submit ARGUMENTS` in the project's root, and return at once."""
        name = f"job-{uuid.uuid4().hex[:8]}"
        command = [RAY, "job", "submit", "--no-wait", f"--submission-id={name}"]
        done = subprocess.run(
            [*command, *map(str, arguments)],
            env=os.environ | self.env | (env or {}),
            cwd=PROJECT,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return Job(self, name)

    def get(self, path):
        """Ask the head's HTTP server."""
        with requests.Session() as session:
            session.trust_env = False
            answer = session.get(self.url + path, headers={"Authorization": f"Bearer {self.token}"})
        answer.raise_for_status()
        return answer.json()

    def logs(self):
        """Every log file of every node."""
        disks = [self.disk, *(node.disk for node in self.nodes)]
        found = [path for disk in disks for path in disk.glob("session_2*/logs/**/*")]
        return [path for path in found if path.is_file()]

    def _new_disk(self):
        """A short path, since Ray's sockets go there."""
        folder = tempfile.TemporaryDirectory(prefix="n", ignore_cleanup_errors=True)
        return Path(self._stack.enter_context(folder))

    def _start(self, disk, command, mounts, env):
        steps = [shlex.join(map(str, step)) for step in [*mounts, _cover(PROJECT / "vcray")]]
        script = " && ".join([*steps, "cd ~", 'exec "$@" >>start.log 2>&1'])
        apart = ["unshare", "--mount", "sh", "-c", script, "sh"]
        env = self._node_env | {"HOME": str(self.disk), "TMPDIR": str(self.disk)} | env
        node = self._stack.enter_context(started(*command, command=apart, env=env))
        node.log = disk / "start.log"
        return node

    def _wait(self, node, condition):
        def is_ready():
            assert node.poll() is None, node.log.read_text() if node.log.exists() else node.stderr
            return condition()

        wait_for(is_ready, 240, pause=0.5)

    def _autoscaling(self):
        kinds = {"ray.head.default": ({"CPU": 0}, 0), **self._node_types}
        return {
            "cluster_name": "test",
            "max_workers": sum(most for _, most in kinds.values()),
            "provider": {
                "type": "external",
                "module": "fake_provider.Provider",
                "gcs_address": self.address,
                "launch_multiple": True,
                "use_node_id_as_ip": True,
                "disable_node_updaters": True,
                "disable_launch_config_check": True,
            },
            "available_node_types": {
                name: {
                    "resources": {**resources, "object_store_memory": _STORE_BYTES},
                    "node_config": {},
                    "max_workers": most,
                }
                for name, (resources, most) in kinds.items()
            },
            "head_node_type": "ray.head.default",
            "idle_timeout_minutes": self._idle_seconds / 60,
            "upscaling_speed": 1.0,
            "cluster_synced_files": [],
            **{name: {} for name in ("auth", "docker", "file_mounts")},
            **{f"{step}_commands": [] for step in (*_STEPS, "head_start_ray", "worker_start_ray")},
        }


class Job:
    """A submitted job, as the job server tells of it."""

    def __init__(self, cluster, name):
        self._cluster, self.name = cluster, name

    @property
    def details(self):
        return self._cluster.get(f"/api/jobs/{self.name}")

    @property
    def log(self):
        return self._cluster.get(f"/api/jobs/{self.name}/logs")["logs"]

    @property
    def has_ended(self):
        return self.details["status"] in {"SUCCEEDED", "FAILED", "STOPPED"}

    def wait(self, status="SUCCEEDED", seconds=900):
        """Wait for the end, check how it ended (unless `status` is None), and give the log."""
        self._wait_for(lambda: self.has_ended, seconds)
        assert status in {None, self.details["status"]}, f"{self.details['message']}\n{self.log}"
        assert "Traceback" not in self.log, self.log
        return self.log

    def wait_until(self, condition, seconds=600):
        """Wait for something that must happen while the job runs: a function, or a logged line."""

        def has_happened():
            has_ended = self.has_ended
            found = condition() if callable(condition) else re.search(condition, self.log)
            assert found or not has_ended, self.log
            return found

        return self._wait_for(has_happened, seconds)

    def _wait_for(self, condition, seconds):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, self.log
            time.sleep(0.5)
        return result


def _ray_start(options):
    options = [*options, "--disable-usage-stats", f"--object-store-memory={_STORE_BYTES}"]
    options += ["--min-worker-port=0", "--max-worker-port=0"]  # Any that are free.
    return [RAY, "start", "--block", *options]


def _cover(folder):
    return ["mount", "-t", "tmpfs", "none", folder]
