"""What the network is shown at each step: a draw of labelled images, each changed a little."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from torch.utils.data import Dataset

from network.sources import Array
from network.synthetic.canvas import Chance
from network.teacher import BLANK
from vcray.complexity.learned.small import GRID, SIDE

_RATED_SHARE = 0.2
_SHIFT = 6


class Labelled(NamedTuple):
    """Images, and what the network should say of each: its score, and then its components."""

    images: Array
    labels: Array


@dataclass(frozen=True)
class Batches(Dataset[list[Array]]):
    """For each step: images, their labels, and a rough guess at their maps."""

    made_up: Labelled
    rated: Labelled
    size: int
    steps: int

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> list[Array]:
        chance, of_rated = Chance(np.random.PCG64(step)), round(self.size * _RATED_SHARE)
        drawn = (
            _draw(chance, self.made_up, self.size - of_rated),
            _draw(chance, self.rated, of_rated),
        )
        originals, labels = map(np.concatenate, zip(*drawn, strict=True))
        images = np.stack([_disturbed(chance, image) for image in originals])
        maps = np.stack(list(map(_rough_map, images, labels[:, 0], strict=True)))
        return [images, labels, maps]


def _draw(chance: Chance, labelled: Labelled, count: int) -> Labelled:
    rows = chance.integers(len(labelled.labels), size=count)
    return Labelled._make(column[rows] for column in labelled)


def _disturbed(chance: Chance, image: Array) -> Array:
    """Changes that should leave a score as it is: a shift, mirroring, grey, blur and JPEG."""
    top, left = chance.integers(2 * _SHIFT + 1, size=2)
    image = cv2.copyMakeBorder(image, _SHIFT, _SHIFT, _SHIFT, _SHIFT, cv2.BORDER_REFLECT)
    image = image[top : top + SIDE, left : left + SIDE]
    if chance.chance(0.5):
        image = cv2.flip(image, 1)
    if chance.chance(0.25):
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    elif chance.chance(0.3):
        image = cv2.transform(image, np.diag(chance.uniform(0.9, 1.06, 3)))
    if chance.chance(0.4):  # Blurred, or else a little sharpened.
        share = chance.uniform(-0.3, 0.7)
        image = cv2.addWeighted(image, 1 - share, cv2.blur(image, (3, 3)), share, 0)
    if chance.chance(0.15):
        quality = cv2.IMWRITE_JPEG_QUALITY, chance.between(60, 95)
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return image


def _rough_map(image: Array, score: float) -> Array:
    """All that the score has over blank paper, shared among the cells by their edges."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    strengths = np.sqrt(np.maximum(steps, 5) - 5, dtype=np.float32)
    edges: Array = np.asarray(
        cv2.resize(strengths, (GRID, GRID), interpolation=cv2.INTER_AREA), "f4"
    )
    shares: Array = (edges + 0.02) / (edges.mean() + 0.02)
    return BLANK + (score - BLANK) * shares
