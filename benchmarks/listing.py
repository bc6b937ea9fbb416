"""What the driver spends to list a million keys and resume their run.

Every key holds the same tiny image. All but a hundred are given that image's row, as parts of an
unfinished run; the timed command then lists, subtracts, scores the rest on Ray, and merges.
"""

import argparse
import io
import os
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import pyarrow as pa
from PIL import Image

from benchmarks.measure import measure
from tests.support.s3 import Bucket, S3Server
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.listing import Listing
from vcray.pipelines.score.rows import score_contents
from vcray.pipelines.score.scorers import make_scorer
from vcray.storage.record import RunRecord
from vcray.storage.score_folder import ScoreFolder
from vcray.storage.scores import schema_with

UNSCORED = 100


@contextmanager
def collection(kind: str, scratch: Path, keys: int, image: bytes) -> Iterator[str]:
    names = (f"train2017/{number // 10_000:03}/{number:012}.png" for number in range(keys))
    if kind == "zip":
        with zipfile.ZipFile(scratch / "images.zip", "w") as archive:
            for name in names:
                archive.writestr(name, image)
        yield str(scratch / "images.zip")
    elif kind == "folder":
        for number, name in enumerate(names):
            path = scratch / name
            if number % 10_000 == 0:
                path.parent.mkdir(parents=True)
                (first := path).write_bytes(image)
            else:
                os.link(first, path)
        yield str(scratch / "train2017")
    else:
        with S3Server(scratch) as server, ThreadPoolExecutor(4) as pool:
            os.environ.update(server.environment)
            bucket = Bucket(server.client, "benchmark")
            list(pool.map(lambda name: bucket.put(name, image), names))
            yield f"{bucket.uri}/train2017"


def start_run(images: str, output: Path, keys: int, image: bytes) -> None:
    settings, folder = ScoreSettings(), ScoreFolder(str(output))
    folder.schema = schema_with(settings.computed)
    folder.begin(
        RunRecord(kind="score", settings=dict(settings), inputs={images: keys}), afresh=True
    )
    entries, row = islice(Listing([images]), keys - UNSCORED), None
    while part := list(islice(entries, 1000)):
        row = row or next(score_contents([(part[0], image)], make_scorer(settings), 1))
        rows = [row | {"source": e.source, "image": e.image, "version": e.version} for e in part]
        folder.add(pa.Table.from_pylist(rows, folder.schema))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=1_000_000)
    parser.add_argument(
        "--only", nargs="+", choices=["folder", "zip", "S3"], default=["folder", "zip"]
    )
    options = parser.parse_args()
    Image.new("RGB", (4, 4)).save(buffer := io.BytesIO(), "PNG")
    for kind in options.only:
        with (
            tempfile.TemporaryDirectory() as scratch,
            collection(kind, Path(scratch), options.keys, buffer.getvalue()) as images,
        ):
            output = Path(scratch, "run").resolve()
            start_run(images, output, options.keys, buffer.getvalue())
            for step in ("resumed", "finished already"):
                cost = measure("score", images, "-o", output)
                print(
                    f"{options.keys:,} keys, {kind}, {step}: "
                    f"{cost.seconds:.1f} s, driver {cost.driver_mb:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
