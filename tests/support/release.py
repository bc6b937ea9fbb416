"""The code of vcray 0.1.0, from git."""

import subprocess

from tests.support.deployment import ROOT

RELEASE = "1171fa4"


def unpack_release(folder):
    """Put its package `vcray` into the folder."""
    code = subprocess.check_output(["git", "archive", RELEASE, "vcray"], cwd=ROOT)
    subprocess.run(["tar", "x"], input=code, cwd=folder, check=True)
