"""The captioned images that the model learns from, and those that are kept for testing it."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import numpy as np

import vcray
from benchmarks.photographs import real_data
from vcray.captions.metrics import Floats
from vcray.datasets.captions.described import Described
from vcray.datasets.captions.reading import read_captions
from vcray.datasets.captions.scores import read_scores


@cache
def described(*sources: str) -> dict[int, Described]:
    """The images of these folders of the real data, by COCO's id."""
    folders = (real_data() / source / "annotations" for source in sources)
    return {image.key.image_id: image for f in folders for image in read_captions(str(f))}


def column(table: str, name: str) -> dict[int, float]:
    """One column of a table in the real data, by COCO's id."""
    keys, scores = read_scores(str(real_data() / table), name)
    return {key.image_id: score.value for key, score in zip(keys, scores, strict=True)}


def complexities() -> dict[int, float]:
    """From the counts of regions at full size."""
    paper, val = (column(f"{name}/scores.csv", "complexity") for name in ("coco-paper", "coco-val"))
    return paper | val


def papers_labels() -> dict[int, float]:
    """The 1,000 images on which the paper reports its classifier: 1 is complex, and 0 is not."""
    return column("coco-paper/classification_val.csv", "label")


def photographs(source: str) -> dict[int, Path]:
    """The files in a folder of the real data, by COCO's id."""
    return {int(file.stem): file for file in sorted(real_data().glob(f"{source}/*/*.jpg"))}


def held_out() -> dict[int, Path]:
    """A fifth of coco-val's photographs."""
    return {image: file for image, file in photographs("coco-val").items() if image % 5 == 0}


def training_images() -> dict[int, Described]:
    """All but the paper's 1,000, those of coco-mini, and the held-out photographs."""
    tested = {*papers_labels(), *photographs("coco-mini"), *held_out()}
    images = described("coco-paper", "coco-val")
    return {image: images[image] for image in sorted(images.keys() - tested)}


def perceived(files: Mapping[int, Path]) -> dict[int, float]:
    """As vcray scores the photographs."""
    return {image: vcray.score_image(f, only="perceived").perceived for image, f in files.items()}


def by_caption(images: Iterable[int]) -> tuple[list[str], np.ndarray]:
    """The captions of these images, and the id of each one's image."""
    known = described("coco-paper", "coco-val") | described("coco-mini")
    captions, ids = zip(*((text, n) for n in images for text in known[n].captions), strict=True)
    return list(captions), np.array(ids)


def values_at(values: Mapping[int, float], ids: np.ndarray) -> Floats:
    """Not a number where an image has none."""
    return np.array([values.get(image, np.nan) for image in ids.tolist()])
