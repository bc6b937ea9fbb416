"""Training and the grid beside those of vcray 0.1.0, as whole commands with MiniLM.

The release's code comes from git, and runs on the libraries that are installed now. An
argument, `train` or `grid`, times only that.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.photographs import real_data
from tests.support.captions import MINILM
from tests.support.deployment import ROOT
from tests.support.release import unpack_release


def seconds_of(code: Path, *arguments: object) -> float:
    """Of a command, with the package that lies in the folder `code`."""
    command, started = [sys.executable, "-m", "vcray", *map(str, arguments)], time.perf_counter()
    environment = os.environ | {
        "PYTHONPATH": str(code),
        "NLTK_DATA": str(real_data() / "nltk_data"),
    }
    subprocess.run(command, cwd=code, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    data = real_data()
    with tempfile.TemporaryDirectory() as name:
        released = Path(name)
        unpack_release(released)
        large, small, paper = released / "large", released / "small", data / "coco-paper"
        seconds_of(released, "split", paper / "scores.csv", paper / "annotations", "-o", large)
        seconds_of(released, "split", data / "reference.csv", data / "coco-mini", "-o", small)
        commands = {"train": (large, "--epochs=1"), "grid": (small, "--level=0", "--level=1")}
        for command in sys.argv[1:] or commands:
            arguments = command, *commands[command], "--base-model", MINILM, "-o"
            before = seconds_of(released, *arguments, released / f"{command}-before")
            now = seconds_of(ROOT, *arguments, released / f"{command}-now")
            change = f"{now / before - 1:+.0%} (target: at most +5%)"
            print(f"{command}: {now:.0f} s, and {before:.0f} s in 0.1.0: {change}", flush=True)


if __name__ == "__main__":
    main()
