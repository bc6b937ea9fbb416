import email
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from packaging.requirements import Requirement

import vcray
from tests.support.commands import run
from tests.support.deployment import ROOT

WHEELS = Path(sys.prefix, "wheels")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is made from it."""
    folder = tmp_path_factory.mktemp("dist")
    run("--no-isolation", "--outdir", folder, ROOT, command=(sys.executable, "-m", "build"))
    return {"sdist": next(folder.glob("*.tar.gz")), "wheel": next(folder.glob("*.whl"))}


def test_the_wheel_ships_every_file_of_the_package_and_nothing_else(built):
    files = (path for path in (ROOT / "vcray").rglob("*") if path.is_file())
    wanted = {str(path.relative_to(ROOT)) for path in files if "__pycache__" not in path.parts}
    shipped = {name for name in zipfile.ZipFile(built["wheel"]).namelist() if "-info/" not in name}
    assert shipped == wanted
    data = ("py.typed", "reports/templates/frame.html")
    data += ("complexity/learned/perceived.json", "complexity/learned/small.onnx")
    assert {f"vcray/{name}" for name in data} <= shipped


def test_the_wheel_has_the_command_and_leaves_torch_to_an_extra(built):
    about = zipfile.Path(built["wheel"], f"vcray-{vcray.__version__}.dist-info/")
    assert "vcray = vcray.cli:main" in (about / "entry_points.txt").read_text()
    listed = email.message_from_bytes((about / "METADATA").read_bytes()).get_all("Requires-Dist")
    needs = list(map(Requirement, listed))
    heavy = {"torch", "transformers"}
    assert heavy <= {need.name for need in needs}
    assert not heavy & {need.name for need in needs if not need.marker}


def test_the_sdist_can_start_a_cluster_and_is_small(built):
    with tarfile.open(built["sdist"]) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"cluster.yaml", "infra/stack.yaml", "jobs/runtime-env.yaml"} <= names
    assert built["sdist"].stat().st_size < 16_000_000  # The models take most of that.


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_demo_runs_in_a_new_environment_without_torch(built, source, tmp_path):
    if not WHEELS.is_dir():
        pytest.skip("the dependencies are not downloaded: run `make wheels`, with a network")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/vcray"
    alone = {"cwd": tmp_path, "env": {"PYTHONPATH": "", "PIP_CONFIG_FILE": os.devnull}}
    what = built.get(source, f"git+{ROOT.as_uri()}")
    offline = ("--no-index", "--find-links", WHEELS, "--no-compile")
    run("install", *offline, what, command=(python, "-m", "pip"), **alone)

    assert "The table is in vcray-demo" in run("demo", command=[command], **alone).stdout
    assert pq.read_table(tmp_path / "vcray-demo")["complexity"].drop_null().length() == 10
    assert "perceived" in run("predict", "builtin", "a market", command=[command], **alone).stdout
    assert "torch" not in run("freeze", command=(python, "-m", "pip"), **alone).stdout
    where = run("-c", "import vcray; print(vcray.__file__)", command=[python], **alone).stdout
    assert where.startswith(str(tmp_path))
    refusal = run("train", "dataset", "-o", "model", command=[command], status=1, **alone).stderr
    assert "[text]" in refusal
