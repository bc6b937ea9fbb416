"""The rate through Ray beside the rate without, on the same files and cores.

Start-up is set aside by timing each command on a handful of images too, and subtracting.
"""

import argparse
import os
import tempfile
import zipfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.photographs import coco_files
from tests.support.s3 import Bucket, S3Server

FEW = 16


def make_inputs(folder: Path, count: int, bucket: Bucket) -> dict[str, object]:
    folder.mkdir()
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for number, path in enumerate(islice(cycle(coco_files()), count)):
            content = path.read_bytes()
            (folder / f"{number:012}.jpg").write_bytes(content)
            archive.writestr(f"{number:012}.jpg", content)
    bucket.client.upload_file(archive.filename, bucket.name, f"{folder.name}.zip")
    return {
        "folder": folder,
        "zip": archive.filename,
        "S3": bucket.put_folder(folder.name, folder),
        "zip on S3": f"{bucket.uri}/{folder.name}.zip",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--only", nargs="+", default=["folder", "zip", "S3", "zip on S3"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, S3Server(scratch) as server:
        os.environ.update(server.environment)
        bucket = Bucket(server.client, "benchmark")
        few = make_inputs(Path(scratch, "few"), FEW, bucket)
        many = make_inputs(Path(scratch, "many"), options.images + FEW, bucket)
        os.sync()
        measure("score", few["folder"])
        for name in options.only:
            output = f"{bucket.uri}/run" if "S3" in name else Path(scratch, "run")
            rates = []
            for how in ([], ["-o", output, "--overwrite"]):
                start, whole = measure("score", few[name], *how), measure("score", many[name], *how)
                rates.append(options.images / (whole.seconds - start.seconds))
            print(
                f"{name}: {rates[0]:.0f} images a second without Ray, {rates[1]:.0f} with "
                f"({rates[1] / rates[0]:.0%}); start-up {start.seconds:.1f} s; "
                f"largest worker {whole.worker_mb:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
