"""`vcray report` on a run of a million rows with three further metrics.

The rows repeat the real scores of 200 photographs. The report is made once with no image there,
and again with those of its gallery in place. Other members of the archives are empty.
"""

import argparse
import io
import os
import re
import tarfile
import tempfile
import zipfile
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa

import vcray
from benchmarks.measure import measure
from benchmarks.photographs import coco_files
from tests.support.s3 import Bucket, S3Server
from tests.support.stored_runs import store_scores

LAYOUTS = {
    "folders": "{root}/{shard:04}/{number:07}.jpg",
    "tars": "{root}/{shard:04}.tar!/{number:07}.jpg",
    "zip": "{root}/all.zip!/{shard:04}/{number:07}.jpg",
    "S3": "{root}/{shard:04}/{number:07}.jpg",
}
METRICS = ("compression_ratio", "edge_density", "clutter")


def store_run(folder: Path, real: pa.Table, sources: list[str]) -> None:
    rows = real.take(np.arange(len(sources)) % len(real)).drop_columns(["source", "image"])
    rows = rows.append_column("source", pa.array(sources))
    rows = rows.append_column("image", pa.array(source[-11:] for source in sources))
    random = np.random.default_rng(0)
    for name in METRICS:
        rows = rows.append_column(name, [random.normal(rows["complexity"], 0.1)])
    store_scores(folder, rows, metric=METRICS)


def place(layout: str, sources: list[str], shown: dict[str, bytes], bucket: Bucket | None) -> None:
    if layout in ("folders", "S3"):
        for source, content in shown.items():
            if bucket:
                bucket.put(source.removeprefix(bucket.uri + "/"), content)
            else:
                Path(source).parent.mkdir(exist_ok=True)
                Path(source).write_bytes(content)
        return
    needed = {source.partition("!/")[0] for source in shown}
    for path, members in groupby(sources, lambda source: source.partition("!/")[0]):
        if path not in needed:
            continue
        with (zipfile.ZipFile if layout == "zip" else tarfile.open)(path, "w") as archive:
            for source in members:
                name, content = source.partition("!/")[2], shown.get(source, b"")
                if layout == "zip":
                    archive.writestr(zipfile.ZipInfo(name), content)
                else:
                    (info := tarfile.TarInfo(name)).size = len(content)
                    archive.addfile(info, io.BytesIO(content))


def report(title: str, run: Path) -> str:
    cost = measure("report", run)
    print(f"report, {title}: {cost.seconds:.1f} s, {cost.driver_mb:.0f} MB of memory")
    page = (run / "_report.html").read_text()
    shown, tiles = page.count('<img class="image"'), page.count('class="tile"')
    print(f"  {len(page.encode()) / 1e6:.1f} MB, {shown} of {tiles} pictures", flush=True)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    options = parser.parse_args()
    real = vcray.score(files := coco_files()).table
    for layout in options.only:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            run, bucket = scratch / "run", None
            if layout == "S3":
                server = stack.enter_context(S3Server(scratch))
                os.environ.update(server.environment)
                bucket = Bucket(server.client, "benchmark")
            root = bucket.uri if bucket else scratch
            sources = [
                LAYOUTS[layout].format(root=root, shard=number // 1000, number=number)
                for number in range(options.rows)
            ]
            store_run(run, real, sources)
            shown = re.findall(r'class="name" title="([^"]*)"', report(f"{layout} gone", run))
            contents = {s: files[int(s[-11:-4]) % len(files)].read_bytes() for s in shown}
            place(layout, sources, contents, bucket)
            report(layout, run)


if __name__ == "__main__":
    main()
