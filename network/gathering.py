"""Sets the test fifth aside, and copies all that is left into a folder of sources."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image

from network import student
from network.sources import CLIP_ART, DINOV2, MOBILENET, PHOTOGRAPHS, RATINGS, Rating
from vcray.complexity.learned.fingerprints import fingerprint, is_among
from vcray.complexity.metrics import perceived
from vcray.complexity.pixels import Pixels
from vcray.datasets.images.decoding import decode
from vcray.datasets.ratings.rated import Rated
from vcray.datasets.ratings.reading import read_rated

_RATED_SETS = ("savoias", "rated/multipic", "rated/patterns", "rated/objects")
_SIDE = 512


def split_ratings(data: Path) -> tuple[list[Rated], list[Rated]]:
    """Train and test. In each category's order of rating, the third of every five is test."""
    categories = defaultdict(list)
    for folder in (data / name for name in _RATED_SETS):
        for image in read_rated(str(folder), None, None).images:
            category = image.category if image.category not in {"", "all"} else folder.name
            categories[category].append(image._replace(category=category))
    train: list[Rated] = []
    test: list[Rated] = []
    for images in categories.values():
        for rank, image in enumerate(sorted(images, key=lambda i: (i.value, i.entry.image))):
            (test if rank % 5 == 2 else train).append(image)
    return train, test


def gather(data: Path, folder: Path) -> None:
    """No copy of a test image or of one in coco-mini gets in, whatever its name or size."""
    train, test = split_ratings(data)
    unseen_files = [*map(file_of, test), *(data / "coco-mini").rglob("*.jpg")]
    unseen = [fingerprint(_pixels(file)) for file in unseen_files]

    (folder / "rated").mkdir(parents=True, exist_ok=True)
    ratings = []
    for number, image in enumerate(train):
        pixels = _pixels(file_of(image))
        if not is_among([mark := fingerprint(pixels)], unseen)[0]:
            ratings.append(Rating(f"rated/{number}.jpg", image.category, image.value, mark))
            Image.fromarray(pixels.rgb).save(folder / ratings[-1].file, quality=92)

    (folder / PHOTOGRAPHS).mkdir(exist_ok=True)
    names = {file.name for file in unseen_files}
    for file in (data / "coco-val/small").iterdir():
        if file.name not in names and not is_among([fingerprint(_pixels(file))], unseen)[0]:
            shutil.copyfile(file, folder / PHOTOGRAPHS / file.name)
    (folder / CLIP_ART).mkdir(exist_ok=True)
    for file in (data / "abstract-scenes/Pngs").iterdir():
        shutil.copyfile(file, folder / CLIP_ART / file.name)
    (folder / DINOV2).write_bytes(perceived.fetch())
    mobilenet = hf_hub_download(student.MODEL, "model.safetensors", revision=student.REVISION)
    shutil.copyfile(mobilenet, folder / MOBILENET)
    (folder / RATINGS).write_text(json.dumps(ratings))


def file_of(image: Rated) -> Path:
    """Where a rated image is."""
    return Path(image.entry.file.location)


def _pixels(file: Path) -> Pixels:
    return Pixels(np.asarray(decode(file.read_bytes())), _SIDE)
