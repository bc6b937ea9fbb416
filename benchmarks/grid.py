"""What a grid spends outside training and evaluation, and how busy it keeps the cores.

It runs all 130 cells with MiniLM on coco-mini, whose short trials make overhead count most. The
machine should be idle otherwise. An argument names a new folder in which to keep the grid.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq

import vcray
from benchmarks.measure import measure
from vcray.system.threads import cores

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    data = Path(os.environ["VCRAY_TEST_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        dataset, grid = Path(folder, "dataset"), Path(*sys.argv[1:2] or (folder, "grid"))
        vcray.split(data / "reference.csv", data / "coco-mini", dataset)
        psutil.cpu_percent()
        cost = measure("grid", dataset, "-o", grid, "--base-model", MINILM, "--device", "cpu")
        busy = psutil.cpu_percent()
        trials = pq.read_table(grid / "trials.parquet").to_pylist()
    trials = [trial for trial in trials if not trial["error"]]
    overheads = [trial["overhead_seconds"] for trial in trials]
    useful = sum(trial["train_seconds"] + trial["evaluate_seconds"] for trial in trials)
    at_once = min(cores(), len(trials))
    rest = at_once * cost.seconds - useful
    print(f"{len(trials)} trials on {cores()} cores in {cost.seconds:.0f} s")
    print(
        f"A trial's own overhead: median {np.median(overheads):.2f} s, most {max(overheads):.1f} s"
    )
    print(f"With the command's start and end shared out: mean {rest / len(trials):.2f} s")
    print(f"Cores busy, over the whole command: {busy:.0f}%")
    print(f"In training or evaluation: {useful / (at_once * cost.seconds):.0%}")
    print(f"Memory: driver {cost.driver_mb:,.0f} MB, worker {cost.worker_mb:,.0f} MB")


if __name__ == "__main__":
    main()
