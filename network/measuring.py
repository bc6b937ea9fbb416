"""What the teacher needs of each image. This is the slow part, so it is stored."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from network.sources import DINOV2, Array, Sources
from network.synthetic.canvas import Canvas
from network.synthetic.pictures import outline
from network.synthetic.pool import Pool, make_pool
from vcray.complexity.learned.dinov2 import Dinov2
from vcray.complexity.learned.small import SIDE
from vcray.system.hardware import find_device, has_bfloat16

MADE_UP, RATED = "made-up.npz", "rated.npz"


class Measured(NamedTuple):
    """A `Pool`, with DINOv2's features. Only rated images have ratings."""

    images: Array
    clutter: Array
    characters: Array
    kinds: Array
    dinov2: Array
    ratings: Array
    groups: Array
    """Ratings compare within a group: a category, or the outlines of MultiPic's drawings."""

    @classmethod
    def read(cls, file: Path, without: Collection[str]) -> "Measured":
        """With nothing that comes from these categories of rated images."""
        with np.load(file) as columns:
            kept = ~np.isin(columns["kinds"], list(without))
            return cls._make(columns[name][kept] for name in cls._fields)


def measure(folder: Path, count: int) -> None:
    """Store `count` made-up images, and each rated one both as it is and mirrored in grey."""
    sources = Sources.read(folder)
    made_up = make_pool(sources, count, seed=0)  # It forks, so it comes before torch has threads.
    rows = [(r, r.category, image) for r, image in zip(sources.ratings, sources.rated, strict=True)]
    rows += [(r, "outlines", outline(image)) for r, group, image in rows if group == "multipic"]
    rows += [(rating, group, _grey(image)[:, ::-1]) for rating, group, image in rows]
    rated = Pool.of((rating.category, Canvas(image)) for rating, _, image in rows)

    device = find_device()
    dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
    dinov2 = Dinov2((folder / DINOV2).read_bytes(), SIDE, device, dtype)
    size = 256 if device.type == "cuda" else 4

    def store(name: str, pool: Pool, ratings: Array, groups: Array) -> None:
        print(f"Measuring {len(pool.images):,} images on {device}")
        batches = np.array_split(pool.images, max(1, len(pool.images) // size))
        features = np.concatenate([dinov2(batch).astype(np.float16) for batch in batches])
        np.savez(folder / name, **Measured(*pool, features, ratings, groups)._asdict())

    ratings, groups = zip(*((rating.value, group) for rating, group, _ in rows), strict=True)
    store(RATED, rated, np.array(ratings), np.array(groups))
    store(MADE_UP, made_up, np.full(count, np.nan), made_up.kinds)


def _grey(image: Array) -> Array:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
