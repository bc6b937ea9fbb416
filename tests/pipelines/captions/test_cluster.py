"""A cluster that scales from zero, with Ray's own autoscaler."""

import json
import secrets
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

import vcray
from tests.support.commands import json_rows, run, started, wait_for
from tests.support.s3 import free_ports

FAKE = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
CLUSTER = {
    "cluster_name": "test",
    "max_workers": 2,
    "provider": {
        "type": "external",
        "module": FAKE,
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    },
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "gpu": {"resources": {"CPU": 1, "GPU": 1}, "node_config": {}, "max_workers": 2},
    },
    "head_node_type": "ray.head.default",
    "auth": {},
    "upscaling_speed": 1.0,
    "idle_timeout_minutes": 5,
    "docker": {},
    "file_mounts": {},
    "cluster_synced_files": [],
    **{
        f"{step}_commands": []
        for step in (
            "initialization",
            "setup",
            "head_setup",
            "worker_setup",
            "head_start_ray",
            "worker_start_ray",
        )
    },
}


@contextmanager
def empty_cluster():
    (port,) = free_ports(1)
    env = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "GLOO_SOCKET_IFNAME": "lo",
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # Or Ray probes for a cloud.
        provider = CLUSTER["provider"] | {"gcs_address": f"127.0.0.1:{port}"}
        Path(home, "cluster.yaml").write_text(json.dumps(CLUSTER | {"provider": provider}))
        head = ["--head", f"--port={port}", "--num-cpus=0", "--include-dashboard=false"]
        head += [f"--temp-dir={home}", f"--autoscaling-config={home}/cluster.yaml"]
        start = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats"]
        own = {"HOME": home, "RAY_FAKE_CLUSTER": "1", "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
        with started(*head, command=start, env=env | own):
            wait_for(Path(home, "ray_current_cluster").exists)
            yield env | {"RAY_ADDRESS": f"127.0.0.1:{port}"}


@pytest.mark.long
def test_auto_starts_gpu_nodes_and_uses_the_device_that_torch_finds(training, model, tmp_path):
    with empty_cluster() as env:
        done = run(*training, "-o", tmp_path / "model", "--workers", 2, env=env)
        (row,) = json_rows("predict", tmp_path / "model", "a kite", "-o", tmp_path / "out", env=env)
    assert "2 workers, a GPU each" in done.stderr
    assert ("so they train on CPUs" in done.stderr) != torch.cuda.is_available()
    expected = vcray.predict(model, "a kite")["prediction"][0].as_py()
    assert row["prediction"] == pytest.approx(expected, abs=0.03)
