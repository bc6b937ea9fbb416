"""Importance in photographs: the study on the real images, and at the size of all of COCO."""

import argparse
import json
import os
import random
import tempfile
from itertools import cycle
from pathlib import Path

from benchmarks.importance import timed
from tests.support.coco_objects import real_annotations, write_coco

COCO_IMAGES = 123_287  # In train2017 and val2017.


def write_full_size(folder: Path, data: Path) -> Path:
    """The real images over and over, with their boxes shaken, and outlines as long as COCO's."""
    images, boxes, captions, categories = real_annotations(data)
    mini = json.loads((data / "coco-mini/annotations/instances_train2017.json").read_text())
    outlines, shake = cycle(row["segmentation"] for row in mini["annotations"]), random.Random(0)
    all_images, all_boxes, all_captions = [], [], []
    while lacking := COCO_IMAGES - len(all_images):
        ids = {row["id"]: len(all_images) + n for n, row in enumerate(images[:lacking])}
        all_images += [
            row | {"id": ids[row["id"]], "file_name": f"{ids[row['id']]:012}.jpg"}
            for row in images[:lacking]
        ]
        all_captions += [
            r | {"image_id": ids[r["image_id"]]} for r in captions if r["image_id"] in ids
        ]
        for row in boxes:
            if row["image_id"] in ids:
                bbox = [round(side * shake.uniform(0.9, 1.1), 2) for side in row["bbox"]]
                more = {"segmentation": next(outlines), "area": bbox[2] * bbox[3], "iscrowd": 0}
                all_boxes.append(row | more | {"image_id": ids[row["image_id"]], "bbox": bbox})
    write_coco(folder, all_images, all_boxes, all_captions, categories)
    size = sum(path.stat().st_size for path in folder.glob("*/*.json"))
    print(f"{len(all_boxes):,} boxes and {len(all_captions):,} captions, in {size / 1e6:,.0f} MB")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known, parts = os.environ.get("VCRAY_TEST_DATA"), ["real", "full"]
    parser.add_argument("--data", type=Path, default=known, required=not known)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "real" in options.only:
            real = write_coco(folder / "real", *real_annotations(options.data))
            timed("the study of the real images", real, "-o", folder / "run", quiet=False)
        if "full" in options.only:
            full = write_full_size(folder / "full", options.data)
            timed(f"the study of {COCO_IMAGES:,} images", full, "-o", folder / "full-run")
            timed("ranking their boxes", full, "--model", "builtin", "-o", folder / "ranking")


if __name__ == "__main__":
    main()
