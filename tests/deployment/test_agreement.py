"""What one file says of a name or a version, the others and the code say too."""

import re
import tomllib
from importlib.metadata import version

import botocore.session
import pyarrow as pa
import pytest
import yaml
from botocore import xform_name
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.deployment import IMAGE, ROOT, TAG, cluster_file, pins, ray_job, stack, text
from vcray.complexity.metrics import metric_names
from vcray.storage.scores import schema_with

ATHENA = {pa.string(): "string", pa.int32(): "int", pa.int64(): "bigint", pa.float64(): "double"}
ATHENA[pa.bool_()] = "boolean"
# The permission that each of S3's operations takes, from its API reference.
PERMISSIONS = {
    "list_objects_v2": "s3:ListBucket",
    "head_object": "s3:GetObject",
    "get_object": "s3:GetObject",
    "put_object": "s3:PutObject",
    "copy_object": "s3:PutObject",  # And s3:GetObject, on its source.
    "delete_object": "s3:DeleteObject",
    "create_multipart_upload": "s3:PutObject",
    "upload_part": "s3:PutObject",
    "complete_multipart_upload": "s3:PutObject",
    "list_parts": "s3:ListMultipartUploadParts",
    "abort_multipart_upload": "s3:AbortMultipartUpload",
}


def properties(resource):
    return stack()["Resources"][resource]["Properties"]


def groups():
    cluster = ray_job()["spec"]["rayClusterSpec"]
    return {"head": cluster["headGroupSpec"]} | {
        group["groupName"]: group for group in cluster["workerGroupSpecs"]
    }


def test_one_ray_runs_the_tests_the_nodes_and_the_pods():
    nodes = pins("infra/versions.txt")
    assert nodes["ray"] == ray_job()["spec"]["rayClusterSpec"]["rayVersion"] == version("ray")
    assert pins("constraints.txt").items() <= nodes.items()


def test_the_nodes_pin_every_dependency_within_its_range():
    project, nodes = tomllib.loads(text("pyproject.toml"))["project"], pins("infra/versions.txt")
    extras = re.findall(r"--extra (\w+)", text("infra/install.sh"))
    assert set(extras) == set(project["optional-dependencies"]) - {"dev"}
    needed = [*project["dependencies"], "uv"]
    needed += [each for extra in extras for each in project["optional-dependencies"][extra]]
    for requirement in map(Requirement, needed):
        pinned = nodes.get(canonicalize_name(requirement.name))
        assert pinned, f"{requirement}: run `make versions`"
        assert pinned in requirement.specifier, f"{requirement}: run `make versions`"


def test_the_nodes_and_the_image_have_one_ubuntu_and_one_python():
    images = [stack()["Parameters"][name]["Default"] for name in ("CpuImage", "GpuImage")]
    named = [*images, re.search("^FROM .*", text("infra/Dockerfile"), re.MULTILINE)[0]]
    assert [re.findall(r"\d\d\.04", name) for name in named] == [["24.04"]] * 3
    scripts = text("infra/install.sh") + text("Makefile")
    assert set(re.findall(r"python(?:-version)? ?(3\.\d+)", scripts)) == {
        text(".python-version").strip()
    }


def test_the_pods_use_the_images_of_the_latest_build():
    tags = {device: f"{TAG}-{device}" for device in ("cpu", "gpu")}
    used = {
        name: group["template"]["spec"]["containers"][0]["image"].removeprefix(f"{IMAGE}:")
        for name, group in groups().items()
    }
    assert used == tags | {"head": tags["cpu"]}
    for name in ("infra/Dockerfile", "docs/aws.md"):
        builds = re.findall(r"docker build --platform linux/amd64 .*? -t (\S+)", text(name))
        assert builds == ["$IMAGE:$TAG-cpu", "$IMAGE:$TAG-gpu"]
    (filled,) = re.findall(r"envsubst '(.*?)'", text("docs/aws.md"))
    assert set(re.findall(r"\$[A-Z]+", text("infra/rayjob.yaml"))) == set(filled.split())


def test_the_image_and_the_nodes_get_the_same_files_to_install_from():
    copied = [
        name
        for line in re.findall("^COPY (?:--\\S+ )?(.*)", text("infra/Dockerfile"), re.MULTILINE)
        for name in line.split()[:-1]
    ]
    assert set(copied) == {*cluster_file()["file_mounts"].values(), "vcray", "jobs"}
    assert set(copied) == set(re.findall("!(.*)", text("infra/Dockerfile.dockerignore")))


def test_only_gpu_nodes_get_the_gpu_image_and_build():
    config = cluster_file()
    commands = {
        "head": config["head_setup_commands"],
        "cpu": config["worker_setup_commands"],
        "gpu": config["available_node_types"]["gpu"]["worker_setup_commands"],
    }
    templates = {
        resource["Properties"]["LaunchTemplateName"]: resource["Properties"]["LaunchTemplateData"]
        for resource in stack()["Resources"].values()
        if resource["Type"] == "AWS::EC2::LaunchTemplate"
    }
    for name, kind in config["available_node_types"].items():
        device = "gpu" if kind["resources"].get("GPU") else "cpu"
        template = templates[kind["node_config"]["LaunchTemplate"]["LaunchTemplateName"]]
        assert template["ImageId"] == {"Ref": f"{device.title()}Image"}
        assert commands[name][0].endswith(f"install.sh {device}")


def test_one_region_is_named():
    named = re.findall(r"\b[a-z]{2}-[a-z]+-\d\b", text("cluster.yaml") + text("docs/aws.md"))
    assert set(named) == {cluster_file()["provider"]["region"]}


def test_the_cpu_workers_alone_are_spot():
    kinds = cluster_file()["available_node_types"].items()
    spot = {name: kind["node_config"].get("InstanceMarketOptions") for name, kind in kinds}
    assert spot == {"head": None, "cpu": {"MarketType": "spot"}, "gpu": None}


def test_both_clusters_ask_for_a_token_and_jobs_get_one_environment():
    job = ray_job()["spec"]
    assert cluster_file()["auth_mode"] == job["rayClusterSpec"]["authOptions"]["mode"] == "token"
    submitted = yaml.safe_load(text("jobs/runtime-env.yaml"))
    assert yaml.safe_load(job["runtimeEnvYAML"])["env_vars"] == submitted["env_vars"]


def test_athenas_table_has_the_columns_of_a_score_run_with_every_metric():
    table = properties("ScoresTable")["TableInput"]["StorageDescriptor"]
    columns = {column["Name"]: column["Type"] for column in table["Columns"]}
    assert columns == {
        field.name: ATHENA[field.type]
        for field in schema_with(["distinct_regions", *metric_names()])
    }


@pytest.mark.parametrize("role", ["HeadRole", "WorkerRole"])
def test_a_node_may_do_in_the_one_bucket_just_what_vcray_does(role):
    assert properties(role)["ManagedPolicyArns"] == [{"Ref": "BucketAccess"}]
    assert "s3:" not in str(properties(role).get("Policies"))
    listing, objects = properties("BucketAccess")["PolicyDocument"]["Statement"]
    assert listing["Resource"] == {"Fn::GetAtt": ["Bucket", "Arn"]}
    assert objects["Resource"] == {"Fn::Sub": "${Bucket.Arn}/*"}

    operations = botocore.session.get_session().get_service_model("s3").operation_names
    source = "".join(path.read_text() for path in (ROOT / "vcray").rglob("*.py"))
    used = set(map(xform_name, operations)) & set(re.findall(r"\w+", source))
    assert {PERMISSIONS[name] for name in used} == {listing["Action"], *objects["Action"]}


def test_the_bucket_is_private_and_encrypted():
    bucket = properties("Bucket")
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"]


@pytest.mark.parametrize(
    ("addresses", "is_allowed"),
    [("203.0.113.7/32", True), ("10.0.0.0/16", True), ("0.0.0.0/0", False), ("0.0.0.0/1", False)],
)
def test_ssh_cannot_be_opened_to_the_world(addresses, is_allowed):
    parameter = stack()["Parameters"]["SshFrom"]
    assert "Default" not in parameter
    assert bool(re.fullmatch(parameter["AllowedPattern"], addresses)) == is_allowed
