"""Ray's own scheduler decides which nodes a demand starts, for cluster.yaml and for the RayJob."""

import pytest
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)
from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.utils import ResourceRequestUtil

from tests.support.deployment import cluster_file, ray_job
from vcray.pipelines.nodes import Node
from vcray.pipelines.placement import Placement
from vcray.pipelines.resources import plan
from vcray.pipelines.score.on_ray import resources_of_a_worker


@pytest.fixture(params=["cluster.yaml", "rayjob.yaml"])
def config(request):
    if request.param == "cluster.yaml":
        raw = cluster_file()
    else:
        name = {"name": "vcray", "namespace": "default"}
        spec = ray_job()["spec"]["rayClusterSpec"]
        raw = _derive_autoscaling_config_from_ray_cr({"metadata": name, "spec": spec})
    return AutoscalingConfig(raw, skip_content_hash=True)  # This checks it against Ray's schema.


def started_for(config, demands):
    kinds = config.get_node_type_configs()
    del kinds[config.get_head_node_type()]
    demands = [{name: amount for name, amount in each.items() if amount} for each in demands]
    requests = ResourceRequestUtil.group_by_count(list(map(ResourceRequestUtil.make, demands)))
    reply = ResourceDemandScheduler().schedule(
        SchedulingRequest(
            disable_launch_config_check=True,
            node_type_configs=kinds,
            max_num_nodes=config.get_max_num_worker_nodes(),
            resource_requests=requests,
        )
    )
    return {launch.instance_type: launch.count for launch in reply.to_launch}


def test_the_head_takes_no_work_and_an_idle_cluster_has_no_workers(config):
    head = config.get_node_resources(config.get_head_node_type())
    assert head["CPU"] == head.get("GPU", 0) == 0
    assert started_for(config, []) == {}
    assert config.get_idle_timeout_s() == 120


def test_scoring_starts_no_gpu_node_even_when_the_cpu_nodes_run_out(config):
    assert started_for(config, [{"CPU": 1}] * 20) == {"cpu": 2}
    assert started_for(config, [{"CPU": 1}] * 900) == {"cpu": 50}


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_a_scoring_worker_starts_a_gpu_node_only_when_asked_to(config, kind):
    asked = resources_of_a_worker(on_gpu=kind == "gpu")
    demand = {"CPU": asked["num_cpus"], "GPU": asked.get("num_gpus", 0)}
    assert started_for(config, [demand]) == {kind: 1}


def test_what_training_asks_for_starts_a_gpu_node_for_each_worker(config):
    workers, cpus, gpus = plan(Placement(device="gpu"), [Node(0, 1, 3)], elastic=False)
    assert started_for(config, [{"CPU": cpus, "GPU": gpus}] * workers) == {"gpu": 3}


def test_both_kinds_of_node_reach_their_limits_together(config):
    assert started_for(config, [{"CPU": 1}] * 900 + [{"GPU": 1}] * 20) == {"cpu": 50, "gpu": 8}
