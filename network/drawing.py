"""The images to train on: made-up ones, and the rated ones with their variants."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from network.sources import Array, Sources
from network.synthetic.canvas import Canvas
from network.synthetic.pictures import outline
from network.synthetic.pool import Pool, make_pool

MADE_UP, RATED = "made-up.npz", "rated.npz"


class Drawn(NamedTuple):
    """A `Pool`, with ratings. Those of made-up images are NaN."""

    images: Array
    clutter: Array
    characters: Array
    kinds: Array
    ratings: Array
    groups: Array
    """Ratings compare within a group: a category, or the outlines of MultiPic's drawings."""

    @classmethod
    def read(cls, file: Path) -> "Drawn":
        """What `draw` stored."""
        with np.load(file) as columns:
            return cls(**columns)

    def take(self, rows: Array | slice) -> "Drawn":
        """Only these images."""
        return Drawn(*(column[rows] for column in self))


def draw(folder: Path, count: int) -> None:
    """Store `count` made-up images, and each rated one both as it is and mirrored in grey."""
    sources = Sources.read(folder)
    made_up = make_pool(sources, count, seed=0)
    np.savez(folder / MADE_UP, **Drawn(*made_up, np.full(count, np.nan), made_up.kinds)._asdict())

    rows = [(r, r.category, image) for r, image in zip(sources.ratings, sources.rated, strict=True)]
    rows += [(r, "outlines", outline(image)) for r, group, image in rows if group == "multipic"]
    rows += [(rating, group, _grey(image)[:, ::-1]) for rating, group, image in rows]
    rated = Pool.of((rating.category, Canvas(image)) for rating, _, image in rows)
    ratings, groups = zip(*((rating.value, group) for rating, group, _ in rows), strict=True)
    np.savez(folder / RATED, **Drawn(*rated, np.array(ratings), np.array(groups))._asdict())


def _grey(image: Array) -> Array:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
