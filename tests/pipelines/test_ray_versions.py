"""Each pipeline on every minor version of Ray that vcray accepts."""

import os
import re
import sys
import tomllib
from pathlib import Path

import pytest

import vcray
from tests.pipelines.runs import expected_rows, pictures, stored_rows
from tests.support.captions import record, small_encoder, write_tables
from tests.support.cluster import PROJECT, needs_namespaces
from tests.support.commands import run
from tests.support.network import run_privately
from tests.support.pictures import write_files

START = """
import os, sys, ray, vcray
from vcray.pipelines.private_ray import private_ray
from vcray.pipelines.session import one_session

os.chdir(sys.argv[1])
assert ray.__version__.startswith(sys.argv[2] + "."), ray.__version__
short = {"base_model": sys.argv[3], "epochs": 1}
"""
PRIVATELY = """
with one_session():
    vcray.score("in", "scores")
    vcray.train("set", "model", workers=2, checkpoint_seconds=0, **short)
    vcray.grid("set", "grid", task="regression", level=0, **short)
"""
# vcray takes a Ray that the program has started for a cluster.
ON_A_CLUSTER = """
with private_ray(2):
    vcray.train("set", "other", checkpoint_seconds=0, **short)
    vcray.predict("other", "a kite", output="predictions")
"""


def accepted_versions():
    needs = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    first, beyond = re.search(r"ray\S*>=2\.(\d+),<2\.(\d+)", " ".join(needs)).groups()
    return [f"2.{minor}" for minor in range(int(first), int(beyond))]


@pytest.mark.long
@pytest.mark.timeout(1800)
@needs_namespaces
@pytest.mark.parametrize("version", accepted_versions())
def test_the_pipelines_run_privately_and_on_a_cluster(version, tmp_path, tmp_path_factory):
    """`make older-rays` installs each but the newest, which is in the environment."""
    images = write_files(tmp_path / "in", pictures(3))
    vcray.split(*write_tables(tmp_path, 40), tmp_path / "set", test_share=0.25)
    arguments = tmp_path, version, small_encoder(tmp_path_factory.getbasetemp() / "encoder")
    paths = Path(sys.prefix, "rays", version), PROJECT
    options = {
        "command": [sys.executable, "-c"],
        "env": {"PYTHONPATH": os.pathsep.join(map(str, paths))},
    }

    run_privately(START + PRIVATELY, *arguments, home=tmp_path / "home", **options)
    assert run(START + ON_A_CLUSTER, *arguments, **options).stdout == ""
    assert stored_rows(tmp_path / "scores") == expected_rows(images)
    assert record(tmp_path / "grid")["counts"]["trained"] == 1
    assert all(record(tmp_path / name)["finished"] for name in ("model", "other", "predictions"))
