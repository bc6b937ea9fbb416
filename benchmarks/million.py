"""What the driver spends on runs of millions of tiny images, with `--only distinct_regions`."""

import argparse
import io
import os
import sys
import tarfile
import tempfile
from pathlib import Path

import duckdb
from PIL import Image

from benchmarks.measure import Cost, measure, measure_process

IMAGES_A_FOLDER, SHARDS, LONG_PATH = 10_000, 10_000, 3800

# The same pipeline with nothing to do: two tasks that sleep.
WAITING = """
import sys, time
import ray.data
from vcray.pipelines.runtime import ray_session

seconds = float(sys.argv[1])

def sleep(batch):
    time.sleep(seconds)
    return batch

with ray_session(None, None):
    ray.data.range(2, override_num_blocks=2).map_batches(sleep, batch_size=1).take_all()
"""


def tiny_image() -> bytes:
    Image.new("RGB", (4, 4)).save(buffer := io.BytesIO(), "BMP")
    return buffer.getvalue()


def write_files(folder: Path, count: int) -> Path:
    for number in range(count):
        path = folder / f"{number // IMAGES_A_FOLDER:03}/{number:012}.bmp"
        if number % IMAGES_A_FOLDER == 0:
            path.parent.mkdir(parents=True)
            (first := path).write_bytes(tiny_image())
        else:
            os.link(first, path)
    return folder


def write_tars(folder: Path, count: int, each: int = IMAGES_A_FOLDER) -> Path:
    folder.mkdir(parents=True)
    image = tiny_image()
    with tarfile.open(first := folder / "00000.tar", "w") as tar:
        for number in range(min(each, count)):
            (info := tarfile.TarInfo(f"{number:012}.bmp")).size = len(image)
            tar.addfile(info, io.BytesIO(image))
    for number in range(1, -(-count // each)):
        os.link(first, folder / f"{number:05}.tar")
    return folder


def score(images: Path, run: Path) -> Cost:
    return measure("score", images, "-o", run, "--only", "distinct_regions")


def describe(run: Path, cost: Cost) -> str:
    sql = f"SELECT count(*), count(regions), sum(strlen(source)) FROM '{run}/*.parquet'"
    ((rows, scored, paths),) = duckdb.sql(sql).fetchall()
    return (
        f"{scored:,} scored in {rows:,} rows and {len(list(run.glob('*.parquet')))} files, with "
        f"{paths / 2**30:.2f} GiB of paths: {cost.seconds:.0f} s, driver {cost.driver_mb:.0f} MB "
        f"and {cost.driver_cpu_seconds:.1f} s of CPU, largest worker {cost.worker_mb:.0f} MB"
    )


def growth(kind: str, scratch: Path, count: int) -> None:
    """The driver's peak, beside that of a tenth of the images."""
    costs = []
    for size in (count // 10, count):
        images = (write_tars if kind == "tars" else write_files)(scratch / f"in{size}", size)
        costs.append(score(images, run := scratch / f"run{size}"))
        print(f"From {kind}, {describe(run, costs[-1])}", flush=True)
    print(f"The peak is {costs[1].driver_mb / costs[0].driver_mb:.2f} times that of the tenth")
    if kind == "tars":
        waiting = measure_process(sys.executable, "-c", WAITING, costs[1].seconds)
        extra = costs[1].driver_cpu_seconds - waiting.driver_cpu_seconds
        print(
            f"Ray Data alone takes {waiting.driver_cpu_seconds:.1f} s of CPU to wait as long, "
            f"which leaves {extra / count * 1e6:.1f} s a million"
        )


def finished(scratch: Path, count: int) -> None:
    """The tars are blanked before the second run, which would show if it opened one."""
    images = write_tars(scratch / "in", max(count, SHARDS), max(1, count // SHARDS))
    print(f"From {SHARDS:,} tars, {describe(scratch / 'run', score(images, scratch / 'run'))}")
    status = (first := images / "00000.tar").stat()
    first.write_bytes(bytes(status.st_size))
    os.utime(first, ns=(0, status.st_mtime_ns))
    print(f"Again, {describe(scratch / 'run', score(images, scratch / 'run'))}")


def long_paths(scratch: Path, count: int) -> None:
    """600,000 images make over 2 GiB."""
    deep = scratch.joinpath(*["x" * 199] * (LONG_PATH // 200))
    images, run = write_tars(deep, min(count, 600_000)), scratch / "run"
    print(f"With long paths, {describe(run, score(images, run))}", flush=True)
    for command in [
        ("query", run, "SELECT max(source), avg(regions) FROM scores"),
        ("select", run, "--top", 100),
        ("report", run),
    ]:
        cost = measure(*command)
        print(f"{command[0]}: {cost.seconds:.0f} s, {cost.driver_mb:.0f} MB", flush=True)


def main() -> None:
    cases = ["tars", "files", "finished", "paths"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=3_000_000)
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    options = parser.parse_args()
    for case in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            if case in ("tars", "files"):
                growth(case, Path(scratch), options.images)
            else:
                (finished if case == "finished" else long_paths)(Path(scratch), options.images)


if __name__ == "__main__":
    main()
