"""Scenes of clip art, in which each piece is an object."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from vcray.importance.arrays import Bools, Doubles, Ints, one_hot
from vcray.importance.clip_art.context_features import UNORDERED, context_features
from vcray.importance.clip_art.objects import VOCABULARY
from vcray.importance.clip_art.pieces import (
    CANVAS,
    EXPRESSIONS,
    PIECE_NUMBERS,
    PIECES,
    POSES,
    SCALES,
)
from vcray.importance.clip_art.relations import Relations
from vcray.importance.scenes import FeatureColumns, Scenes

MOST_OBJECTS = 100  # In one scene: the work grows with the pairs.
_FARTHEST = 10_000  # Pixels from the canvas's corner.

_KIND, _POSE, _EXPRESSION, _WIDTH, _HEIGHT = np.array(
    [(p.kind, p.pose, p.expression, p.width, p.height) for p in PIECES]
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


@dataclass(frozen=True)
class ClipArt(Scenes):
    """x and y are each piece's centre."""

    medium, vocabulary, unordered = "clip art", VOCABULARY, UNORDERED

    piece: Ints
    x: Doubles
    y: Doubles
    depth: Ints
    flip: Ints

    @classmethod
    def of(cls, classes: list[int], sizes: list[int], objects: list[Placed]) -> Self:
        """Build from lists."""
        columns = np.array(objects, float).reshape(-1, 5).T.copy()
        piece, x, y, depth, flip = columns[0].astype(np.int64), *columns[1:]
        return cls(
            np.array(classes, np.int64),
            np.array(sizes, np.int64),
            _KIND[piece],
            piece,
            x,
            y,
            depth.astype(np.int64),
            flip.astype(np.int64),
        )

    def take(self, scenes: Ints) -> Self:
        """These scenes alone, in this order."""
        rows = self.objects_of(scenes)
        columns = self.piece[rows], self.x[rows], self.y[rows], self.depth[rows], self.flip[rows]
        return type(self)(self.classes[scenes], self.sizes[scenes], self.kind[rows], *columns)

    def position(self) -> Doubles:
        """On the canvas."""
        return np.column_stack([self.x / CANVAS[0], self.y / CANVAS[1], self.depth / 2])

    def semantics(self) -> Doubles:
        """The scene's counts of each pose and expression, and how many see the object."""
        bearing = [one_hot(self.pose, len(POSES)), one_hot(self.expression, len(EXPRESSIONS))]
        gazes = self.total(Relations(self).sees[self.reverse])
        return np.column_stack([self.scene_total(np.hstack(bearing)), gazes])

    def involves(self) -> Bools:
        """A person with what they hold, wear or are near."""
        relations = Relations(self)
        return relations.holds | relations.wears | relations.is_near

    def context_features(self, kind_means: Doubles) -> FeatureColumns:
        """See context_features.py."""
        return context_features(self, kind_means)

    def columns(self) -> dict[str, pa.Array]:
        """As in the file of scenes."""
        return {
            "png": pa.array([piece.png for piece in PIECES]).take(self.piece),
            **{name: pa.array(getattr(self, name)) for name in ("x", "y", "depth", "flip")},
        }

    @cached_property
    def pose(self) -> Ints:
        """A person's pose, or -1."""
        return np.asarray(_POSE[self.piece])

    @cached_property
    def expression(self) -> Ints:
        """A person's expression, or -1."""
        return np.asarray(_EXPRESSION[self.piece])

    @cached_property
    def facing(self) -> Ints:
        """1 for an object that faces right, and -1 for left."""
        return 1 - 2 * self.flip

    @cached_property
    def scale(self) -> Doubles:
        """How much of its full size each object is drawn at."""
        return np.take(SCALES, self.depth)

    @cached_property
    def width(self) -> Doubles:
        """In pixels, as drawn."""
        return np.asarray(_WIDTH[self.piece] * self.scale)

    @cached_property
    def height(self) -> Doubles:
        """In pixels, as drawn."""
        return np.asarray(_HEIGHT[self.piece] * self.scale)
