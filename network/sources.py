"""The real images that training may use, in a folder small enough to copy to a GPU's machine."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
RATINGS, PHOTOGRAPHS, CLIP_ART = "ratings.json", "photographs", "clip-art"
DINOV2, MOBILENET = "dinov2.safetensors", "mobilenet.safetensors"
WORK = "work"
"""The folder of all that takes long to make: labels, checkpoints and the trained networks."""


class Rating(NamedTuple):
    """A rated image outside the test fifth."""

    file: str
    category: str
    value: float
    fingerprint: str


@dataclass(frozen=True)
class Sources:
    """What `network.gathering` wrote, decoded."""

    ratings: list[Rating]
    rated: list[Array]
    photographs: list[Array]
    clip_art: list[Array]
    """In RGBA."""
    landscape: Array
    """What the clip art stands on."""

    @classmethod
    def read(cls, folder: Path) -> "Sources":
        """Decode all of it."""
        ratings = read_ratings(folder)
        pieces = sorted((folder / CLIP_ART).glob("*s.png"))
        children = [file for file in pieces if file.name.startswith("hb")]  # Over half of them.
        return cls(
            ratings,
            [_read(folder / rating.file) for rating in ratings],
            [_read(file) for file in sorted((folder / PHOTOGRAPHS).iterdir())],
            [_read(file, "RGBA") for file in pieces if file not in children]
            + [_read(file, "RGBA") for file in children[::6]],
            _read(folder / CLIP_ART / "background.png"),
        )

    def of(self, *categories: str) -> list[Array]:
        """The rated images of these categories."""
        pairs = zip(self.ratings, self.rated, strict=True)
        return [image for rating, image in pairs if rating.category in categories]


def read_ratings(folder: Path) -> list[Rating]:
    """In the order in which they were gathered."""
    return [Rating(*row) for row in json.loads((folder / RATINGS).read_text())]


def _read(file: Path, mode: str = "RGB") -> Array:
    return np.asarray(Image.open(file).convert(mode))
