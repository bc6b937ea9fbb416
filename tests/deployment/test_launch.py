"""Ray's own AWS code on the deployed stack, both against moto on 127.0.0.1.

moto checks no permission, so each request of the head is held against the head's policy here.
"""

import ast
import json
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from types import SimpleNamespace

import boto3
import pytest
from botocore.config import Config
from moto.server import ThreadedMotoServer
from ray.autoscaler._private import commands
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
from ray.autoscaler._private.aws.utils import client_cache, resource_cache

from tests.support.deployment import cluster_file, stack, text

SSH_FROM = "203.0.113.7/32"
EC2 = f"arn:aws:ec2:{cluster_file()['provider']['region']}:123456789012"

pytestmark = pytest.mark.filterwarnings("ignore:Tried to parse AWS")


@pytest.fixture(scope="module")
def aws(tmp_path_factory):
    """The stack is deployed, and `ray up` has resolved cluster.yaml against it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setenv("AWS_ACCESS_KEY_ID", "nobody")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "nothing")
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))  # For the SSH key.
        session = boto3.Session(region_name=cluster_file()["provider"]["region"])
        ec2, iam, ssm, stacks = (
            session.client(name, config=Config(retries={"total_max_attempts": 1}))
            for name in ("ec2", "iam", "ssm", "cloudformation")
        )
        image = ec2.describe_images()["Images"][0]["ImageId"]
        ssm.put_parameter(Name="/image", Value=image, Type="String")
        stacks.create_stack(
            StackName="vcray",
            TemplateBody=re.sub("/aws/service/.*", "/image", text("infra/stack.yaml")),
            Capabilities=["CAPABILITY_IAM"],
            Parameters=[{"ParameterKey": "SshFrom", "ParameterValue": SSH_FROM}],
        )
        give_public_addresses(ec2)
        before = (ec2.describe_security_groups()["SecurityGroups"], iam.list_roles()["Roles"])
        config = commands._bootstrap_config(cluster_file(), no_config_cache=True)
        yield SimpleNamespace(ec2=ec2, iam=iam, config=config, before=before)
    resource_cache.cache_clear()
    client_cache.cache_clear()
    server.stop()


def give_public_addresses(ec2):
    """moto's CloudFormation passes over this one property of a subnet."""
    declared = [resource.get("Properties", {}) for resource in stack()["Resources"].values()]
    public = [subnet["CidrBlock"] for subnet in declared if subnet.get("MapPublicIpOnLaunch")]
    for subnet in ec2.describe_subnets()["Subnets"]:
        if subnet["CidrBlock"] in public:
            ec2.modify_subnet_attribute(
                SubnetId=subnet["SubnetId"], MapPublicIpOnLaunch={"Value": True}
            )


def node_config(aws, kind):
    return aws.config["available_node_types"][kind]["node_config"]


def role_of(aws, request):
    name = request["IamInstanceProfile"]["Arn"].rpartition("/")[2]
    return aws.iam.get_instance_profile(InstanceProfileName=name)["InstanceProfile"]["Roles"][0]


def needs(aws, operation, request):
    """Each (action, resource, context) for which EC2's user guide says that it is checked."""
    if operation != "RunInstances":
        ids = request.get("InstanceIds") or request.get("Resources") or []
        if operation.startswith("Describe"):
            return [(f"ec2:{operation}", "*", {})]
        tags = aws.ec2.describe_tags()["Tags"]
        return [
            (
                f"ec2:{operation}",
                f"{EC2}:instance/{node}",
                {
                    f"aws:ResourceTag/{t['Key']}": t["Value"]
                    for t in tags
                    if t["ResourceId"] == node
                },
            )
            for node in ids
        ]
    (tagged,) = request["TagSpecifications"]
    tags = {f"aws:RequestTag/{tag['Key']}": tag["Value"] for tag in tagged["Tags"]}
    name = request["LaunchTemplate"]["LaunchTemplateName"]
    (template,) = aws.ec2.describe_launch_templates(LaunchTemplateNames=[name])["LaunchTemplates"]
    used = [
        f"launch-template/{template['LaunchTemplateId']}",
        f"subnet/{request['SubnetId']}",
        f"key-pair/{request['KeyName']}",
        *(f"security-group/{group}" for group in request["SecurityGroupIds"]),
        "network-interface/new",
        "volume/new",
    ]
    return [
        ("ec2:RunInstances", f"{EC2}:instance/new", tags),
        ("ec2:RunInstances", f"{EC2.rpartition(':')[0]}::image/{request['ImageId']}", {}),
        *(("ec2:RunInstances", f"{EC2}:{resource}", {}) for resource in used),
        ("ec2:CreateTags", f"{EC2}:instance/new", tags | {"ec2:CreateAction": operation}),
        (
            "iam:PassRole",
            role_of(aws, request)["Arn"],
            {"iam:PassedToService": "ec2.amazonaws.com"},
        ),
    ]


def refused_to_the_head(aws, work):
    """Do `work` with Ray's provider: the operations it used, and the needs that are not allowed."""
    provider, requests = AWSNodeProvider(aws.config["provider"], aws.config["cluster_name"]), []

    def record(params, model, **_):
        requests.append((model.name, json.loads(json.dumps(params))))

    clients = [provider.ec2.meta.client, provider.ec2_fail_fast.meta.client]
    for client in clients:
        client.meta.events.register("provide-client-params", record)
    work(provider)
    for client in clients:
        client.meta.events.unregister("provide-client-params", record)

    role = role_of(aws, node_config(aws, "head"))["RoleName"]
    stored = aws.iam.get_role_policy(RoleName=role, PolicyName="autoscaler")["PolicyDocument"]
    policy = ast.literal_eval(str(stored))  # moto keeps it as Python's repr.
    wanted = [need for request in requests for need in needs(aws, *request)]
    refused = [need for need in wanted if not any(allows(s, *need) for s in policy["Statement"])]
    return {operation for operation, _ in requests}, refused


def allows(statement, action, resource, context):
    actions, resources = (
        [value] if isinstance(value := statement[key], str) else value
        for key in ("Action", "Resource")
    )
    conditions = statement.get("Condition", {"StringEquals": {}})
    assert statement["Effect"] == "Allow"
    assert list(conditions) == ["StringEquals"]
    return (
        action in actions
        and any(fnmatchcase(resource, pattern) for pattern in resources)
        and conditions["StringEquals"].items() <= context.items()
    )


def test_the_launcher_adds_no_role_and_opens_no_port_of_its_own(aws):
    now = (aws.ec2.describe_security_groups()["SecurityGroups"], aws.iam.list_roles()["Roles"])
    assert now == aws.before


@pytest.mark.parametrize(
    ("kind", "open_to"), [("head", [(22, SSH_FROM)]), ("cpu", []), ("gpu", [])]
)
def test_only_ssh_to_the_head_comes_from_outside(aws, kind, open_to):
    ids = node_config(aws, kind)["SecurityGroupIds"]
    groups = aws.ec2.describe_security_groups(GroupIds=ids)["SecurityGroups"]
    rules = [rule for group in groups for rule in group["IpPermissions"]]
    assert [(r["ToPort"], range_["CidrIp"]) for r in rules for range_ in r["IpRanges"]] == open_to
    assert [r["IpProtocol"] for r in rules if r["UserIdGroupPairs"]] == ["-1"]


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_the_head_may_start_tag_and_end_a_worker_in_every_subnet(aws, kind):
    subnets = node_config(aws, kind)["SubnetIds"]
    assert len(subnets) == 3

    def work(provider):
        for subnet in subnets:
            wanted = node_config(aws, kind) | {"SubnetIds": [subnet]}
            provider.create_node(wanted, {"ray-node-type": "worker"}, 1)
        nodes = provider.non_terminated_nodes({"ray-node-type": "worker"})
        assert len(nodes) == 3
        assert provider.internal_ip(nodes[0])
        provider.set_node_tags(nodes[0], {"ray-node-status": "up-to-date"})
        provider.terminate_node(nodes[0])
        provider.terminate_nodes(nodes[1:])

    used = {"RunInstances", "DescribeInstances", "CreateTags", "TerminateInstances"}
    assert refused_to_the_head(aws, work) == (used, [])


def test_the_head_may_neither_start_another_head_nor_end_a_stranger(aws):
    image = node_config(aws, "cpu")["ImageId"]
    stranger = aws.ec2.run_instances(ImageId=image, MinCount=1, MaxCount=1)["Instances"][0]

    def work(provider):
        provider.create_node(node_config(aws, "head"), {"ray-node-type": "head"}, 1)
        provider.terminate_nodes([stranger["InstanceId"]])

    refused = {action for action, _, _ in refused_to_the_head(aws, work)[1]}
    assert refused == {"ec2:RunInstances", "iam:PassRole", "ec2:TerminateInstances"}


SHIP_TOKEN = """
import json, sys
from ray.autoscaler._private import commands
from ray.autoscaler._private.aws.node_provider import AWSNodeProvider

config = json.loads(sys.argv[1])
commands._add_auth_token_file_mount(config, keep_cluster_auth_token=False)
provider = AWSNodeProvider(config["provider"], config["cluster_name"])
_, for_head = commands._set_up_config_for_head_node(config, provider, False, False)
files = config["file_mounts"]["~/.ray/auth_token"], for_head.name
print(json.dumps([open(file).read().strip() for file in files]))
"""


def test_every_node_gets_the_auth_token_as_a_file(aws, monkeypatch):
    """In a process of its own, since Ray would use the new token for the tests' shared Ray too."""
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    monkeypatch.delenv("RAY_AUTH_TOKEN_PATH", raising=False)
    printed = subprocess.check_output([sys.executable, "-c", SHIP_TOKEN, json.dumps(aws.config)])
    token, heads_config = json.loads(printed.splitlines()[-1])
    assert json.loads(heads_config)["auth_mode"] == "token"
    assert "~/.ray/auth_token" in json.loads(heads_config)["file_mounts"]
    assert len(token) >= 32
    assert token not in heads_config
