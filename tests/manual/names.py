"""Small stand-ins for the files that the manual's examples name."""

import json
import shutil

import pyarrow.parquet as pq
from PIL import Image

import vcray
from tests.support import manual
from tests.support.captions import MINILM
from tests.support.data_sets import write_repository
from tests.support.importance import write_scenes
from tests.support.pictures import encoded, tarred, write_files, zipped
from tests.support.ratings import write_rated
from tests.support.study import tiny_encoder
from vcray.captions.settings import TrainSettings

BLANK = Image.new("RGB", (200, 200), "white")
ENCODERS = (TrainSettings().base_model, MINILM)
"""A folder of such a name comes before the model at Hugging Face."""


def copy(source, target):
    if source.is_dir():
        shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
    else:
        write_files(target.parent, {target.name: source.read_bytes()})


def _write_coco(folder, source):
    """With small images, and only two domains, so that a whole grid has 30 cells."""
    for path in source.glob("*/*.jpg"):
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        with Image.open(path) as image:
            image.thumbnail((200, 200))
            image.save(folder / path.relative_to(source))
    for path in source.glob("annotations/*.json"):
        content = json.loads(path.read_text())
        if path.name.startswith("instances"):
            kept = [c for c in content["categories"] if c["supercategory"] in {"person", "food"}]
            ids = {category["id"] for category in kept}
            rows = [row for row in content["annotations"] if row["category_id"] in ids]
            content |= {"categories": kept, "annotations": rows}
        write_files(folder, {f"annotations/{path.name}": json.dumps(content).encode()})
    return folder


def write_inputs(folder, data):
    coco = data / "coco-mini"
    copy(_write_coco(folder / "coco", coco) / "annotations", folder / "annotations")

    paths = sorted((folder / "coco/train2017").iterdir())[:64]
    paths[0] = coco / "train2017" / paths[0].name  # At full size, for conditions on the width.
    photos = {path.name: path.read_bytes() for path in paths}
    write_files(folder / "photos", photos)
    write_files(folder, {"photo.jpg": photos[paths[0].name]})
    for name, path in zip(["plain.png", "shop.png", "blog.png"], paths[1:], strict=False):
        with Image.open(path) as image:
            image.resize((200, 800)).save(folder / name)
    write_files(folder, {"train2017.zip": zipped(photos), "shards/0.tar": tarred(photos)})

    samples = {}
    for number, photo in enumerate([*list(photos.values())[:58], *2 * [encoded(BLANK, "JPEG")]]):
        files = {f"{number:09}.jpg": photo, f"{number:09}.txt": b"A caption."}
        samples.setdefault(f"laion/{number // 10:05}.tar", {}).update(files)
    write_files(folder, {name: tarred(files) for name, files in samples.items()})
    write_repository(folder / "pets", {"train": [range(8), range(8, 16)], "test": [range(16, 20)]})

    write_rated(folder / "stimuli", 24)
    words = ["image,condition,frequency"]
    for n, path in enumerate(sorted((folder / "coco").glob("*/*.jpg"))):
        copy(path, folder / "pictures" / ("animals", "tools")[n % 2] / path.name)
        words.append(f"{path.name},{('living', 'nonliving')[n % 2]},{n % 7}")
    (folder / "words.csv").write_text("\n".join(words))
    copy(data / "savoias/Ground truth", folder / "savoias/Ground truth")
    for name in (f"Images/{kind}/{n}.jpg" for kind in ("Scenes", "Objects") for n in range(24)):
        copy(data / "savoias" / name, folder / "savoias" / name)

    write_scenes(folder / "abstract-scenes", data / "abstract-scenes", 300)
    copy(folder / "abstract-scenes/Scenes_some.txt", folder / "new-scenes.txt")

    pq.write_table(vcray.score(folder / "coco").table, folder / "scores.parquet")
    dataset = vcray.split(folder / "scores.parquet", folder / "coco", folder / "dataset")
    pq.write_table(dataset.table.select(["image", "caption"]), folder / "captions.parquet")
    copy(manual.ROOT / "jobs", folder / "jobs")
    for name in ENCODERS:
        tiny_encoder(folder / name, coco)
    return folder
