"""`vcray split` on made-up annotations with the counts and the bytes of COCO 2017's."""

import json
import random
import tempfile
from pathlib import Path

from benchmarks.measure import measure

# Images, captions and objects.
PARTS = {"train2017": (118_287, 591_753, 860_001), "val2017": (5000, 25_014, 36_781)}


def write_part(folder: Path, name: str, first: int) -> None:
    chance, (images, captions, objects) = random.Random(0), PARTS[name]
    ids = range(first, first + images)
    filler = {
        "license": 1,
        "height": 480,
        "width": 640,
        "coco_url": "u" * 56,
        "flickr_url": "u" * 66,
    }
    listed = [{"id": n, "file_name": f"{n:012}.jpg", **filler} for n in ids]
    words = [f"word{number}" for number in range(99)]
    texts = [
        {"id": n, "image_id": ids[n % images], "caption": " ".join(chance.choices(words, k=8))}
        for n in range(captions)
    ]
    (folder / f"captions_{name}.json").write_text(
        json.dumps({"images": listed, "annotations": texts})
    )

    outlines = [[[round(chance.uniform(0, 640), 2) for _ in range(50)]] for _ in range(1000)]
    box = {"area": 2765.14865, "iscrowd": 0, "bbox": [199.84, 200.46, 77.71, 70.88]}
    things = [
        {
            "id": n,
            "image_id": chance.choice(ids),
            "category_id": n % 80,
            "segmentation": outlines[n % 1000],
            **box,
        }
        for n in range(objects)
    ]
    categories = [{"id": n, "supercategory": f"domain {n % 12}"} for n in range(80)]
    content = {"images": listed, "annotations": things, "categories": categories}
    (folder / f"instances_{name}.json").write_text(json.dumps(content, separators=(",", ":")))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), 0
        for part, (images, *_) in PARTS.items():
            write_part(folder, part, count)
            count += images
        scores = "".join(f"{n},{n * 7919 % 200}\n" for n in range(count))
        (folder / "scores.csv").write_text("image_id,distinct_regions\n" + scores)
        size = sum(path.stat().st_size for path in folder.glob("*.json")) / 1e6
        cost = measure("split", folder / "scores.csv", folder, "-o", folder / "dataset")
        print(f"{count:,} images in {size:.0f} MB: {cost.seconds:.1f} s, {cost.driver_mb:.0f} MB")


if __name__ == "__main__":
    main()
