"""Scenes as arrays with one entry an object, and the sentences that describe them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from vcray.importance.arrays import Bools, Floats, Ints
from vcray.importance.clip_art import CANVAS, PIECE_NUMBERS, PIECES, SCALES

MOST_OBJECTS = 100  # In one scene: the work grows with the pairs.
_FARTHEST = 10_000  # Pixels from the canvas's corner.

_KIND, _CATEGORY, _POSE, _EXPRESSION, _WIDTH, _HEIGHT = np.array(
    [(p.kind, p.category, p.pose, p.expression, p.width, p.height) for p in PIECES]
).T


class Placed(NamedTuple):
    """A piece of clip art in a scene. x and y are its centre."""

    piece: int
    x: float
    y: float
    depth: int
    flip: int


def place(png: str, x: float, y: float, depth: float, flip: float) -> Placed:
    """Check an object; what is wrong with it is a `ValueError`."""
    if png not in PIECE_NUMBERS:
        raise ValueError(f"unknown clip art {png[:40]!r}")
    if not (abs(x) <= _FARTHEST and abs(y) <= _FARTHEST):
        raise ValueError(f"x and y should be from {-_FARTHEST} to {_FARTHEST}")
    if depth not in range(len(SCALES)):
        raise ValueError("depth should be 0, 1 or 2")
    if flip not in (0, 1):
        raise ValueError("flip should be 0 or 1")
    return Placed(PIECE_NUMBERS[png], x, y, int(depth), int(flip))


class Sentences(NamedTuple):
    """Sentences, each with the number of its scene."""

    scene: Ints
    text: list[str]


class Pairs(NamedTuple):
    """Every ordered pair of two objects in one scene, sorted by `first` and then by `second`."""

    first: Ints
    second: Ints


@dataclass(frozen=True)
class Scenes:
    """`classes` and `sizes` have one entry a scene; the rest have one an object, scene by scene."""

    classes: Ints
    sizes: Ints
    piece: Ints
    x: Floats
    y: Floats
    depth: Ints
    flip: Ints

    @classmethod
    def of(cls, classes: list[int], sizes: list[int], objects: list[Placed]) -> Self:
        """Build from lists."""
        piece, x, y, depth, flip = np.array(objects, float).reshape(-1, 5).T.copy()
        return cls(
            np.array(classes, np.int64),
            np.array(sizes, np.int64),
            piece.astype(np.int64),
            x,
            y,
            depth.astype(np.int64),
            flip.astype(np.int64),
        )

    def take(self, scenes: Ints) -> "Scenes":
        """These scenes alone, in this order."""
        rows = self.objects_of(scenes)
        columns = self.piece[rows], self.x[rows], self.y[rows], self.depth[rows], self.flip[rows]
        return Scenes(self.classes[scenes], self.sizes[scenes], *columns)

    def objects_of(self, scenes: Ints) -> Ints:
        """The rows of these scenes' objects."""
        return _runs(self.starts[scenes], self.sizes[scenes])

    def batches(self, pairs: int = 100_000) -> Iterator["Scenes"]:
        """All the scenes in order, about so many pairs at a time."""
        batch = np.cumsum(self.sizes**2) // pairs
        for scenes in np.split(np.arange(len(batch)), np.flatnonzero(np.diff(batch)) + 1):
            yield self.take(scenes)

    @cached_property
    def starts(self) -> Ints:
        """The row of each scene's first object."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def scene(self) -> Ints:
        """Each object's scene."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs of objects that share a scene."""
        first = np.repeat(np.arange(len(self.piece)), self.sizes[self.scene])
        second = self.objects_of(self.scene)
        return Pairs(first[first != second], second[first != second])

    @cached_property
    def reverse(self) -> Ints:
        """For each pair, the place of the same two objects in the other order."""
        return np.lexsort(self.pairs)

    def total(self, values: Floats | Ints | Bools) -> Floats:
        """For each object, the sum of a value over the pairs in which it is first."""
        return np.bincount(self.pairs.first, values, len(self.piece)).astype(float)

    @cached_property
    def kind(self) -> Ints:
        """Which of the 58 objects each is."""
        return np.asarray(_KIND[self.piece])

    @cached_property
    def category(self) -> Ints:
        """Each object's category."""
        return np.asarray(_CATEGORY[self.piece])

    @cached_property
    def pose(self) -> Ints:
        """A person's pose, or -1."""
        return np.asarray(_POSE[self.piece])

    @cached_property
    def expression(self) -> Ints:
        """A person's expression, or -1."""
        return np.asarray(_EXPRESSION[self.piece])

    @cached_property
    def is_person(self) -> Bools:
        """Whether each object is Mike or Jenny."""
        return self.pose >= 0

    @cached_property
    def facing(self) -> Ints:
        """1 for an object that faces right, and -1 for left."""
        return 1 - 2 * self.flip

    @cached_property
    def scale(self) -> Floats:
        """How much of its full size each object is drawn at."""
        return np.take(SCALES, self.depth)

    @cached_property
    def width(self) -> Floats:
        """In pixels, as drawn."""
        return np.asarray(_WIDTH[self.piece] * self.scale)

    @cached_property
    def height(self) -> Floats:
        """In pixels, as drawn."""
        return np.asarray(_HEIGHT[self.piece] * self.scale)

    @cached_property
    def position(self) -> Floats:
        """Columns of x, y and depth, each from 0 to 1 on the canvas."""
        return np.column_stack([self.x / CANVAS[0], self.y / CANVAS[1], self.depth / 2])


def _runs(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that begin at `starts`, one after another."""
    shifts: Ints = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts), dtype=np.int64)
