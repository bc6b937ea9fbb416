"""One of the grid's five levels on one GPU: 26 trials, on a data set of full COCO's size.

The trials are real ones on Ray Tune, with the default recipe and the domains' sizes of the paper's
Table 4. BERT-base's weights are random and the captions are made up, so this needs no network.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import vcray
from benchmarks.captions import bert_base, captions, show_machine
from vcray.captions.hypernyms.masking import LEVELS
from vcray.reports.grid.paper import DOMAINS, SIZES

COCO_IMAGES, TEST_SHARE = 123_287, 5000 / 123_287


def objects_of(counts: np.ndarray) -> list[dict[str, int]]:
    """One object for each domain that an image is in, at Table 4's rate for its tenth."""
    chance, objects = np.random.default_rng(1), []
    everything = SIZES["regression", "train"][1]
    low, high = np.quantile(counts, [0.1, 0.9])
    for category, (top, bottom, total) in enumerate(DOMAINS.values()):
        middle = (total - top - bottom) / 8
        rates = np.select([counts > high, counts < low], [top, bottom], middle) / (everything / 10)
        members = np.flatnonzero(chance.random(len(counts)) < rates).tolist()
        objects += [{"image_id": image, "category_id": category} for image in members]
    return objects


def write_dataset(folder: Path, images: int) -> Path:
    """Five captions an image."""
    counts = np.random.default_rng(0).integers(150, size=images)
    scores = pa.table({"image_id": np.arange(images), "distinct_regions": counts})
    pq.write_table(scores, folder / "scores.parquet")
    listed = [{"id": n, "file_name": f"{n:012}.jpg"} for n in range(images)]
    texts = [{"image_id": n // 5, "caption": text} for n, text in enumerate(captions(5 * images))]
    categories = [{"id": n, "supercategory": name} for n, name in enumerate(DOMAINS)]
    (coco := folder / "annotations").mkdir()
    for name, content in {
        "captions": {"images": listed, "annotations": texts},
        "instances": {
            "images": listed,
            "annotations": objects_of(counts),
            "categories": categories,
        },
    }.items():
        (coco / f"{name}_train2017.json").write_text(json.dumps(content))
    vcray.split(folder / "scores.parquet", coco, folder / "set", test_share=TEST_SHARE)
    return folder / "set"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=COCO_IMAGES)
    parser.add_argument("--gpus-per-trial", type=float)
    options = parser.parse_args()
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    show_machine()
    with tempfile.TemporaryDirectory() as folder:
        dataset, base = write_dataset(Path(folder), options.images), f"{folder}/base"
        bert_base().save(base)
        started, share = time.perf_counter(), options.gpus_per_trial
        grid = vcray.grid(
            dataset, f"{folder}/grid", base_model=base, level=0, device="gpu", gpus_per_trial=share
        )
        seconds = time.perf_counter() - started
    trials = grid.trials.to_pylist()
    if errors := [trial["error"] for trial in trials if trial["error"]]:
        raise SystemExit(errors[0])
    passes = sum(trial.passes for trial in grid.planned)
    training, evaluating = (sum(t[f"{s}_seconds"] for t in trials) for s in ("train", "evaluate"))
    print(f"{len(trials)} trials in {seconds:.0f} s, with the command's start and end")
    print(f"{passes:,} caption passes, or {passes / seconds:,.0f} a second")
    print(f"Summed over the trials: {training:.0f} s of training, {evaluating:.0f} s of evaluation")
    print(f"At that rate, all {len(LEVELS)} levels take {len(LEVELS) * seconds / 60:.0f} minutes")


if __name__ == "__main__":
    main()
