"""`select --keep-format` beside the loop that a user would write, as whole processes.

    python -m benchmarks.keep_format [--shards 16] [--samples 2000]

Both sides keep the same 80% of the samples and add the scores. A sample is as img2dataset makes it
by default: a JPEG of 256 by 256 pixels, a caption and a JSON file. The loops decode nothing.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import webdataset

from benchmarks.measure import Cost, measure, measure_process
from tests.support.pictures import encoded, photograph
from tests.support.stored_runs import store_scores

_SCORES = """
import sys
import pyarrow.parquet as pq
run, given, output = sys.argv[1:]
rows = pq.read_table(run, columns=["image", "width", "height", "perceived"]).to_pylist()
scores = {row.pop("image").split("/")[-1][:-4]: row for row in rows if row["perceived"] < 0.8}
"""
LOOPS = {
    "tar": _SCORES
    + """
import glob
import webdataset
with webdataset.ShardWriter(f"{output}/%05d.tar", verbose=0) as writer:
    for sample in webdataset.WebDataset(sorted(glob.glob(f"{given}/*.tar")), shardshuffle=False):
        if sample["__key__"] in scores:
            writer.write(sample | {"scores.json": scores[sample["__key__"]]})
""",
    "parquet": _SCORES
    + """
import datasets
rows = datasets.load_dataset(given, split="train", cache_dir=f"{output}-cache")
rows = rows.add_column("perceived", [scores.get(k, {}).get("perceived") for k in rows["key"][:]])
rows = rows.filter(lambda keys: [k in scores for k in keys], input_columns="key", batched=True)
rows.to_parquet(f"{output}/train.parquet")
""",
}


def write_data_set(folder: Path, kind: str, shards: int, samples: int) -> None:
    """With a run's table of made-up scores, since scoring is not what is measured."""
    random, rows = np.random.default_rng(0), []
    photos = [encoded(photograph(number, 256, 256), "JPEG", quality=95) for number in range(50)]
    (folder / "in").mkdir(parents=True)
    for shard in range(shards):
        path = folder / "in" / f"train-{shard:05}-of-{shards:05}.{kind}"
        keys = [f"{shard * samples + number:09}" for number in range(samples)]
        images = [photos[int(key) % 50] + key.encode() for key in keys]
        about = [{"key": key, "caption": f"a photograph, number {key}"} for key in keys]
        if kind == "tar":
            with webdataset.TarWriter(str(path)) as writer:
                for row, image in zip(about, images, strict=True):
                    files = {"jpg": image, "txt": row["caption"], "json": json.dumps(row).encode()}
                    writer.write({"__key__": row["key"], **files})
            pq.write_table(pa.Table.from_pylist(about), path.with_suffix(".parquet"))
        else:
            cells = [{"bytes": b, "path": f"{k}.jpg"} for k, b in zip(keys, images, strict=True)]
            pq.write_table(pa.Table.from_pylist(about).append_column("image", [cells]), path, 100)
        rows += (
            {
                "source": f"{path}!/{f'{key}.jpg' if kind == 'tar' else number}",
                "image": f"{path.name}/{key}.jpg",
                "size": len(images[number]),
                "version": str(path.stat().st_mtime_ns),
                "error": None,
                "width": 256,
                "height": 256,
                "perceived": random.random(),
            }
            for number, key in enumerate(keys)
        )
    store_scores(folder / "run", pa.Table.from_pylist(rows), [folder / "in"])


def ours(folder: Path) -> Cost:
    output = folder / "kept"
    return measure(
        "select", folder / "run", "--where=perceived < 0.8", "-o", output, "--keep-format"
    )


def theirs(folder: Path, kind: str) -> Cost:
    (output := folder / "loop").mkdir()
    return measure_process(sys.executable, "-c", LOOPS[kind], folder / "run", folder / "in", output)


def samples_in(folder: Path, kind: str) -> int:
    paths = sorted(folder.glob(f"*.{kind}"))
    if kind == "parquet":
        return sum(pq.read_metadata(path).num_rows for path in paths)
    return sum(1 for _ in webdataset.WebDataset(list(map(str, paths)), shardshuffle=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=16)
    parser.add_argument("--samples", type=int, default=2000, help="in a shard")
    parser.add_argument("--kind", choices=list(LOOPS), action="append")
    options = parser.parse_args()
    for kind in options.kind or LOOPS:
        with tempfile.TemporaryDirectory() as temporary:
            write_data_set(
                folder := Path(temporary, "few"), kind, options.shards // 4, options.samples
            )
            few = ours(folder)
            shutil.rmtree(folder)
            write_data_set(folder := Path(temporary, "all"), kind, options.shards, options.samples)
            size = sum(path.stat().st_size for path in folder.glob("in/*")) / 1e9
            cost, loop = ours(folder), theirs(folder, kind)
            assert samples_in(folder / "kept", kind) == samples_in(folder / "loop", kind) > 0
        print(
            f"{options.shards} {kind} shards, {size:.1f} GB: vcray {cost.seconds:.1f} s, "
            f"the loop {loop.seconds:.1f} s, ratio {loop.seconds / cost.seconds:.1f} (target 2). "
            f"Memory {cost.driver_mb:.0f} MB, and {few.driver_mb:.0f} MB for a quarter of the "
            f"shards; the loop {loop.driver_mb:.0f} MB.",
            flush=True,
        )


if __name__ == "__main__":
    main()
