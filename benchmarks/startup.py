"""Small commands from start to end, and a very large photograph."""

import statistics
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.measure import measure
from benchmarks.photographs import coco_files


def main() -> None:
    photograph = coco_files()[0]
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.jpg")
        Image.open(photograph).resize((8660, 5774)).save(large, quality=90)
        run = ["score", photograph.parents[1], "-o", Path(folder, "run")]
        commands = {
            "vcray --help": ["--help"],
            "one photograph": ["score", photograph],
            "one of 50 megapixels": ["score", large],
            "200 photographs, without Ray": ["score", photograph.parents[1]],
            "200 photographs, on Ray": [*run, "--overwrite"],
            "the same run again": run,
        }
        measure("score", photograph)
        for name, arguments in commands.items():
            costs = [measure(*arguments) for _ in range(3)]
            seconds = statistics.median(cost.seconds for cost in costs)
            print(f"{name}: {seconds:.2f} s, {max(cost.driver_mb for cost in costs):.0f} MB")


if __name__ == "__main__":
    main()
