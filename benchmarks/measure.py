"""The time and memory of a whole `vcray` command."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

VCRAY = Path(sys.executable).with_name("vcray")


class Cost(NamedTuple):
    seconds: float
    driver_mb: float
    worker_mb: float
    driver_cpu_seconds: float


def _peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure(*arguments: object) -> Cost:
    return measure_process(VCRAY, *arguments)


def measure_process(*arguments: object) -> Cost:
    """Run a program to its end. Memory is Linux's high-water mark of each process."""
    driver_mb = worker_mb = driver_cpu_seconds = 0.0
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        command = subprocess.Popen(list(map(str, arguments)), stdout=log, stderr=log)
        polls = 0
        while command.poll() is None:
            time.sleep(0.01)
            polls += 1
            with suppress(OSError, IndexError, psutil.Error):
                driver_mb = max(driver_mb, _peak_mb(command.pid))
                if polls % 20 == 0:
                    driver_cpu_seconds = sum(psutil.Process(command.pid).cpu_times()[:2])
                if polls % 200 == 0:  # Finding the workers is costly, so it is done seldom.
                    for child in psutil.Process(command.pid).children(recursive=True):
                        if child.cmdline()[0].startswith("ray::"):
                            worker_mb = max(worker_mb, _peak_mb(child.pid))
        seconds = time.perf_counter() - started
        if command.returncode:
            log.seek(0)
            raise SystemExit(log.read()[-2000:].decode())
    return Cost(seconds, driver_mb, worker_mb, driver_cpu_seconds)
