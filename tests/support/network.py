"""The check that a command keeps to this machine."""

import json
import sys
from pathlib import Path

from tests.support.commands import VCRAY, started

_WATCHER = Path(__file__).parents[1] / "pipelines/watch_network.py"


def run_privately(*arguments, home, command=VCRAY, env=None):
    """Run without the tests' safeguards, check every socket and packet, and give standard error."""
    bare = ["env", "-u", "RAY_USAGE_STATS_ENABLED", "-u", "HF_HUB_OFFLINE"]
    command = ["unshare", "--net", sys.executable, _WATCHER, *bare, *command]
    home.mkdir()
    with started(*arguments, command=command, env={"HOME": str(home), **(env or {})}) as running:
        output, errors = running.communicate()
    assert running.returncode == 0, errors
    report = json.loads(output)
    assert {address.removeprefix("::ffff:") for address in report["listening"]} == {"127.0.0.1"}
    assert (report["packets"], report["probe"], list(home.iterdir())) == (0, 1, [])
    return errors
