"""Time each case as a command, as a Python call and as a job, and list the widest gaps last.

Each is a new process, so its imports count. A job is timed from `ray job submit` to its end, on a
cluster that is already running.
"""

import argparse
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import VCRAY, Cost, measure, measure_process
from benchmarks.paths.cases import CASES, Case
from benchmarks.paths.inputs import SIZES, Inputs
from benchmarks.photographs import coco_files
from tests.support.cluster import Cluster
from tests.support.mirror import Mirror
from tests.support.pictures import zipped
from vcray.datasets.coco_zips import ZIPS
from vcray.system.threads import cores

SHORT = 3  # Seconds. What takes less is run again, and the best of three counts.
Fill = Callable[[str], str]


def filler(inputs: Inputs, mirror: Mirror) -> Fill:
    """Filling in a template makes the inputs that it names, and clears the way for its output."""

    def fill(template: str) -> str:
        shutil.rmtree(outputs := inputs.folder / "outputs", ignore_errors=True)
        outputs.mkdir()
        given = ChainMap({"out": outputs / "out", "mirror": mirror.url}, inputs)
        return re.sub(r"\{([\w.]+)\}", lambda name: str(given[name[1]]), template)

    return fill


def best(arguments: Callable[[], list[object]]) -> Cost:
    first = measure_process(*arguments())
    more = 2 if first.seconds < SHORT else 0
    return min([first, *(measure_process(*arguments()) for _ in range(more))])


def costs(case: Case, fill: Fill) -> Iterator[Cost | None]:
    """Of the command, the call and the floor."""
    yield best(lambda: [VCRAY, *shlex.split(fill(case.command))]) if case.command else None
    name = re.search(r"\w+(?=\()", case.call)
    call = name and f"from pathlib import Path; from vcray import {name[0]}; {case.call}"
    for code in call, f"from benchmarks.paths import floors; floors.{case.floor}":
        yield best(lambda code=code: [sys.executable, "-c", fill(code)]) if code else None


def job_seconds(cluster: Cluster, case: Case, fill: Fill) -> float:
    command, started = shlex.split(fill(case.command)), time.perf_counter()
    options = ["--runtime-env=jobs/runtime-env.yaml", "--", "python", "-m", "vcray"]
    cluster.submit(*options, *command).wait()
    return time.perf_counter() - started


def time_locally(cases: list[Case], size: str, fill: Fill) -> dict[str, float]:
    """The value is each case's worse interface over its floor."""
    print(f"\n{size:<26}{'command':>18}{'Python':>18}{'floor':>18}  times the floor")
    gaps = {}
    for case in cases:
        *ours, floor = found = list(costs(case, fill))
        gap = gaps[f"{case.name}, {size}"] = max(filter(None, ours)).seconds / floor.seconds
        cells = (f"{c.seconds:.2f} s {max(c[1:3]):5,.0f} MB" if c else "" for c in found)
        print(f"{case.name:<26}{''.join(f'{cell:>18}' for cell in cells)}  {gap:.1f}", flush=True)
    return gaps


def time_jobs(cases: list[Case], fill: Fill) -> None:
    print(f"\n{'small':<26}{'job':>18}")
    for case in cases:
        fill(case.command)  # Some inputs need a Ray of their own.
    with Cluster() as cluster:
        cluster.add_node(cpus=cores())
        job_seconds(cluster, next(case for case in CASES if case.is_job), fill)  # It compiles.
        for case in [CASES[0], *cases]:
            print(f"{case.name:<26}{job_seconds(cluster, case, fill):>16.1f} s", flush=True)


def main() -> None:
    parser, parts = argparse.ArgumentParser(description=__doc__), [*SIZES, "jobs"]
    parser.add_argument("--only", nargs="+", choices=dict.fromkeys(case.name for case in CASES))
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--keep", help="a folder in which the inputs stay for the next run")
    options, gaps = parser.parse_args(), {}
    cases = [case for case in CASES if case.name in (options.only or [case.name])]
    measure("score", coco_files()[0])  # The kernels are compiled once.
    with ExitStack() as stack:
        folder = Path(options.keep or stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        for part in options.parts:
            inputs = Inputs(folder, "small" if part == "jobs" else part)
            content = zipped({"val2017/0.jpg": os.urandom(1 << 20) * inputs.sizes.zip_mb})
            with Mirror({ZIPS["val"]: content}) as mirror:
                fill = filler(inputs, mirror)
                if part == "jobs":
                    time_jobs([case for case in cases if case.is_job], fill)
                else:
                    gaps |= time_locally([case for case in cases if part in case.sizes], part, fill)
    wide = sorted((name for name in gaps if gaps[name] > 2), key=gaps.get, reverse=True)
    print("\nOver twice the floor:", "; ".join(f"{n}: {gaps[n]:.1f}" for n in wide) or "nothing")


if __name__ == "__main__":
    main()
