"""From a COCO file to its scores on one core, beside Pillow's decoding and a plain DINOv2 loop."""

from functools import partial
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoModel

import vcray
from benchmarks.metrics import plain_loop
from benchmarks.one_core import milliseconds
from benchmarks.photographs import coco_files
from vcray.complexity.metrics.perceived import MODEL, REVISION


def decode_by_pillow(file: Path) -> None:
    with Image.open(file) as image:
        image.load()


def main() -> None:
    torch.set_num_threads(1)
    files, small = coco_files(), partial(vcray.score_image, only="perceived")
    folders = sorted({file.parent for file in files})
    ways = {
        "Pillow": lambda folder: list(map(decode_by_pillow, folder.iterdir())),
        "score --only perceived": partial(vcray.score, only="perceived", workers=1),
        "score_image, with its map": lambda folder: list(map(small, folder.iterdir())),
    }
    times = milliseconds(ways, folders, rounds=3)
    for name, taken in times.items():
        each = taken * len(folders) / len(files)
        print(f"{name}: {each:.2f} ms, {taken / times['Pillow']:.2f} times Pillow's decoding")

    model = AutoModel.from_pretrained(MODEL, revision=REVISION)
    ways = {"loop": lambda file: plain_loop(model, [file]), "small": small}
    times = milliseconds(ways, files[::20], rounds=2)
    print(
        f"the DINOv2 loop: {times['loop']:.0f} ms, "
        f"{times['loop'] / times['small']:.0f} times as long as --only perceived"
    )

    papers = partial(vcray.score_image, only="distinct_regions", profiles="ignore")
    times = milliseconds({"papers": papers, "both": vcray.score_image}, files[::2], rounds=2)
    ratio = times["both"] / times["papers"]
    print(f"both scores: {times['both']:.1f} ms, {ratio:.2f} times as long as the paper's alone")


if __name__ == "__main__":
    main()
