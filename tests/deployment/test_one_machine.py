"""The recipe of jobs/README.md for a cluster on one machine, as a shell runs it."""

import json
import os
import sys
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME

from tests.support import manual
from tests.support.cluster import needs_namespaces
from tests.support.commands import run

# Ray's own ports are free in this network, and every process ends with the shell.
APART = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-ec"]


@pytest.mark.long
@needs_namespaces
def test_the_recipe_reruns_the_paper_and_a_relative_output_is_refused(data, tmp_path):
    (recipe,) = [text for _, text in manual.blocks("jobs/README.md") if "ray start" in text]
    relative = recipe.splitlines()[-1].replace("~/study", "study")
    env = {"HOME": str(tmp_path), "HF_HOME": HF_HOME, "HF_HUB_OFFLINE": "1"}
    env |= {"COCO": str(data / "coco-mini")}
    env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = run(f"ip link set lo up\n{recipe}! {relative}", command=APART, env=env, cwd=manual.ROOT)
    assert json.loads((tmp_path / "study/_run.json").read_text())["finished"]
    assert f"{tmp_path}/study/reports/grid.html" in done.stdout
    assert "Give an absolute path" in done.stdout
    assert (tmp_path / ".ray/auth_token").read_text().strip() not in done.stdout + done.stderr
