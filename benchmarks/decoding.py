"""From a COCO file to an RGB array on one core, beside Pillow, which applies no profile."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.one_core import milliseconds
from benchmarks.photographs import coco_files
from vcray.datasets.images.decoding import decode


def by_pillow(file: Path) -> np.ndarray:
    with Image.open(file) as image:
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def main() -> None:
    ways = {
        "Pillow": by_pillow,
        "vcray": lambda file: np.asarray(decode(file.read_bytes())),
        "vcray, --profiles ignore": lambda file: np.asarray(decode(file.read_bytes(), "ignore")),
    }
    times = milliseconds(ways, coco_files(), rounds=3)
    for name, taken in times.items():
        print(f"{name}: {taken:.2f} ms, {taken / times['Pillow']:.2f} times Pillow's")


if __name__ == "__main__":
    main()
