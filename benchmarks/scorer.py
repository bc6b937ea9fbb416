"""`vcray.Scorer` inside Ray Data, Hugging Face and a DataLoader, beside `vcray score -o`.

Each reads the same Parquet files, on all cores. Start-up is set aside by timing each program on a
handful of images too, and subtracting.
"""

import argparse
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import vcray
from benchmarks.measure import measure_process
from benchmarks.photographs import coco_files
from vcray.system.threads import cores

SHARDS, BATCH = 16, 32


def vcray_score(folder: str, scratch: str) -> int:
    return vcray.score(folder, f"{scratch}/run").summary.scored


def ray_data(folder: str, _scratch: str) -> int:
    import ray.data

    from vcray.pipelines.runtime import ray_session

    with ray_session("local", None):
        images = ray.data.read_parquet(folder, override_num_blocks=SHARDS)
        scored = images.map_batches(vcray.Scorer()).select_columns(["perceived"])
        return sum(row["perceived"] is not None for row in scored.iter_rows())


def _loaded(folder: str, scratch: str, *, decode: bool):
    import datasets

    features = datasets.Features(image=datasets.Image(decode=decode))
    return datasets.Dataset.from_parquet(f"{folder}/*", features=features, cache_dir=scratch)


def hugging_face(folder: str, scratch: str) -> int:
    images = _loaded(folder, scratch, decode=True)
    scored = images.map(vcray.Scorer(), batched=True, num_proc=cores())
    return list(scored["error"]).count(None)


def dataloader(folder: str, scratch: str) -> int:
    from torch.utils.data import DataLoader

    images = _loaded(folder, scratch, decode=False)
    batches = DataLoader(images, BATCH, num_workers=cores(), collate_fn=vcray.Scorer())
    return sum(batch["error"].count(None) for batch in batches)


WAYS = {way.__name__: way for way in (vcray_score, ray_data, hugging_face, dataloader)}


def write_shards(folder: Path, count: int) -> Path:
    folder.mkdir()
    files = cycle(coco_files())
    for shard in range(SHARDS):
        paths = islice(files, count // SHARDS)
        # Bytes after the end of a JPEG change no pixel, and make each image a new one.
        images = [
            {"bytes": path.read_bytes() + f"{shard}-{n}".encode(), "path": f"{shard}-{n}.jpg"}
            for n, path in enumerate(paths)
        ]
        pq.write_table(pa.table({"image": images}), folder / f"{shard}.parquet", row_group_size=100)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=4096, help=f"a multiple of {SHARDS}")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        name, folder, count = options.one
        with tempfile.TemporaryDirectory() as scratch:
            assert WAYS[name](folder, scratch) == int(count)
        return
    with tempfile.TemporaryDirectory() as scratch:
        counts = SHARDS, options.images + SHARDS
        folders = {count: write_shards(Path(scratch, str(count)), count) for count in counts}
        vcray.score(folders[SHARDS])  # Compiles the kernels.
        rates = {}
        for name in WAYS:
            program = sys.executable, "-m", "benchmarks.scorer", "--one", name
            start, whole = (measure_process(*program, folders[n], n).seconds for n in counts)
            rates[name] = options.images / (whole - start)
            print(
                f"{name}: {rates[name]:.0f} images a second "
                f"({rates[name] / rates['vcray_score']:.0%}); start-up {start:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
