"""The rate through Ray beside the rate without, on the same COCO photographs and cores.

Tars also go through the plain Ray Data pipeline that a user would write round the same scorer.
Start-up is set aside by timing each command on a handful of images too, and subtracting.
"""

import argparse
import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measure import VCRAY, measure, measure_process
from benchmarks.photographs import coco_files
from tests.support.pictures import tarred, write_files, zipped
from tests.support.relay import Relay
from tests.support.s3 import Bucket, S3Server

FEW, TARS = 16, 8
KINDS = ["folder", "zip", "tars", "folder on S3", "zip on S3", "tars on S3"]

PLAIN = """
import sys, tempfile
import ray.data, vcray
from vcray.pipelines.runtime import ray_session

scorer = vcray.Scorer(column="jpg", only=sys.argv[2:])
with ray_session(None, None), tempfile.TemporaryDirectory() as output:
    samples = ray.data.read_webdataset(sys.argv[1], decoder=None)
    samples.map_batches(scorer, batch_size=64).drop_columns(["jpg"]).write_parquet(output)
"""


def make_input(kind: str, folder: Path, count: int, bucket: Bucket) -> str:
    photographs = [path.read_bytes() for path in coco_files()]
    images = [
        (f"{n:012}.jpg", content) for n, content in enumerate(islice(cycle(photographs), count))
    ]
    files = dict(images)
    if kind.startswith("zip"):
        files = {"images.zip": zipped(files)}
    elif kind.startswith("tars"):
        files = {f"{n}.tar": tarred(dict(images[n::TARS])) for n in range(TARS)}
    write_files(folder, files)
    return bucket.put_folder(folder.name, folder) if "S3" in kind else str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--metric", nargs="*", default=[], help="Compute only these.")
    options = parser.parse_args()
    only = [f"--only={metric}" for metric in options.metric]
    with tempfile.TemporaryDirectory() as scratch, S3Server(scratch) as server:
        os.environ.update(server.environment)
        bucket = Bucket(server.client, "benchmark")
        measure("score", coco_files()[0], *only)
        for number, kind in enumerate(options.only):
            few, many = (
                make_input(kind, Path(scratch, f"{number}-{count}"), count, bucket)
                for count in (FEW, options.images + FEW)
            )
            os.sync()
            run = f"{bucket.uri}/run" if "S3" in kind else Path(scratch, "run")
            ways = {
                "without Ray": ([VCRAY, "score"], only),
                "with Ray": ([VCRAY, "score"], [*only, "-o", run, "--overwrite"]),
            }
            if kind == "tars":
                ways["in plain Ray Data"] = [sys.executable, "-c", PLAIN], options.metric
            rates = []
            for way, (program, rest) in ways.items():
                start, whole = (measure_process(*program, images, *rest) for images in (few, many))
                rates.append(options.images / (whole.seconds - start.seconds))
                print(
                    f"{kind}, {way}: {rates[-1]:.0f} images a second ({rates[-1] / rates[0]:.0%}), "
                    f"after {start.seconds:.1f} s; largest worker {whole.worker_mb:.0f} MB",
                    flush=True,
                )
            if kind == "tars on S3":
                size = sum(
                    p.stat().st_size for p in Path(scratch, many.rpartition("/")[2]).iterdir()
                )
                with Relay(server.port) as relay:
                    counted = ["env", f"AWS_ENDPOINT_URL={relay.url}", VCRAY, "score", many]
                    measure_process(*counted, *only, "-o", Path(scratch, "counted"))
                print(f"S3 sent {relay.bytes_sent / size:.3f} times the size of the tars")


if __name__ == "__main__":
    main()
