"""The project's deployment files, read."""

import re
import sys
from pathlib import Path

import yaml
from cfnlint.decode import cfn_yaml

from tests.support.manual import ROOT, examples, shell_words

BIN = Path(sys.executable).parent
BUCKET, IMAGE, TAG = "some-bucket", "some-repository", "some-build"


def text(name):
    return (ROOT / name).read_text()


def cluster_file():
    return yaml.safe_load(text("cluster.yaml"))


def stack():
    return cfn_yaml.load(str(ROOT / "infra/stack.yaml"))


def manifests():
    """The Kubernetes objects, as after the documented `envsubst`."""
    filled = text("infra/rayjob.yaml").replace("$BUCKET", BUCKET).replace("$IMAGE", IMAGE)
    return list(yaml.safe_load_all(filled.replace("$TAG", TAG)))


def ray_job():
    return next(manifest for manifest in manifests() if manifest["kind"] == "RayJob")


def pins(name):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", text(name), re.MULTILINE))


def documented(program, page):
    """The words of each command in that page that starts with `program`."""
    lines = (example.code for example in examples(page) if example.code.startswith(f"{program} "))
    return [shell_words(line, {"BUCKET": BUCKET}) for line in lines]
