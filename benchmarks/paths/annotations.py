"""Made-up annotations, with as many captions, objects and bytes for each image as COCO 2017's."""

import json
import random
from pathlib import Path

CAPTIONS, OBJECTS, VAL_SHARE = 5.003, 7.27, 5000 / 123_287


def write_annotations(folder: Path, images: int, sentences: list[str]) -> None:
    """Images are numbered from 0."""
    val = max(20, round(images * VAL_SHARE))
    _write_part(folder, "train2017", range(images - val), sentences)
    _write_part(folder, "val2017", range(images - val, images), sentences)


def _write_part(folder: Path, name: str, ids: range, sentences: list[str]) -> None:
    chance = random.Random(ids.start)
    filler = {
        "license": 1,
        "height": 480,
        "width": 640,
        "coco_url": "u" * 56,
        "flickr_url": "u" * 66,
    }
    listed = [{"id": n, "file_name": f"{n:012}.jpg", **filler} for n in ids]
    texts = [  # Two short sentences have the length of one of COCO's, and seldom repeat.
        {
            "id": n,
            "image_id": ids[n % len(ids)],
            "caption": " ".join(chance.choices(sentences, k=2)),
        }
        for n in range(round(len(ids) * CAPTIONS))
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
        for n in range(round(len(ids) * OBJECTS))
    ]
    categories = [{"id": n, "supercategory": f"domain{n % 12}"} for n in range(80)]
    content = {"images": listed, "annotations": things, "categories": categories}
    (folder / f"instances_{name}.json").write_text(json.dumps(content, separators=(",", ":")))
