"""Scenes of clip art, in which each piece is an object, and how the pieces stand to each other."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from vcray.importance.arrays import Bools, Doubles, Ints, one_hot
from vcray.importance.clip_art.objects import CATEGORIES, VOCABULARY
from vcray.importance.clip_art.pieces import (
    CANVAS,
    EXPRESSIONS,
    PIECE_NUMBERS,
    PIECES,
    POSES,
    SCALES,
)
from vcray.importance.scenes import Scenes

MOST_OBJECTS = 100  # In one scene: the work grows with the pairs.
_FARTHEST = 10_000  # Pixels from the canvas's corner.

_KIND, _POSE, _EXPRESSION, _WIDTH, _HEIGHT = np.array(
    [(p.kind, p.pose, p.expression, p.width, p.height) for p in PIECES]
).T
_ANIMAL, _CLOTHING, _FOOD, _TOY = map(CATEGORIES.index, ("animal", "clothing", "food", "toy"))

# Points on a person who faces right, as shares of the clip art's width and height from its centre.
# For each pose: the head, two hands, and the leading foot.
_BODY = np.array(
    [
        [(-0.17, -0.36), (0.40, 0.00), (0.25, 0.05), (0.10, 0.47)],  # hold
        [(0.00, -0.28), (0.42, -0.40), (-0.42, -0.42), (0.10, 0.47)],  # jump
        [(-0.12, -0.36), (0.25, 0.00), (-0.44, 0.10), (0.44, 0.18)],  # kick
        [(-0.05, -0.36), (0.42, 0.00), (-0.05, 0.10), (0.10, 0.42)],  # run
        [(0.00, -0.30), (0.43, 0.22), (-0.44, 0.05), (0.00, 0.42)],  # sit
        [(-0.13, -0.30), (0.08, 0.03), (-0.45, 0.30), (0.42, 0.30)],  # relax
        [(-0.08, -0.36), (0.42, -0.22), (-0.40, -0.12), (0.10, 0.47)],  # wave
    ]
)
_EYELINE = 0.33  # Above the centre, as a share of the height.
# In pixels at full size.
_GAZE_ABOVE, _GAZE_BELOW, _REACH, _HEAD, _NEAR = 60, 200, 15, 55, 40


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

    medium, vocabulary = "clip art", VOCABULARY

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


class Relations:
    """How the first of each of `scenes.pairs` stands to the second: sees, holds, wears, is near."""

    def __init__(self, scenes: ClipArt) -> None:
        self._scenes = scenes
        self._first, self._second = scenes.pairs
        self._scale = scenes.scale[self._first]

    @cached_property
    def ahead(self) -> Doubles:
        """How far the second's centre is in front of the first's, at the first's scale."""
        return self._offset(self._scenes.x) * self._scenes.facing[self._first] / self._scale

    @cached_property
    def below(self) -> Doubles:
        """How far the second's centre is below the first's, at the first's scale."""
        return self._offset(self._scenes.y) / self._scale

    @cached_property
    def distance(self) -> Doubles:
        """Between the centres, in pixels."""
        return np.hypot(self.ahead, self.below) * self._scale

    @cached_property
    def gap(self) -> Doubles:
        """Between the two boxes, at the first's scale."""
        return self._gap_from(0, 0, self._half(self._first))

    @cached_property
    def covered(self) -> Doubles:
        """The share of the first's box that the second's overlaps."""
        own, other = self._half(self._first), self._half(self._second)
        offset = np.abs([self.ahead, self.below])
        return np.asarray(
            np.prod(np.clip(own + other - offset, 0, 2 * np.minimum(own, other)) / (2 * own), 0)
        )

    @cached_property
    def from_hand(self) -> Doubles:
        """From the first's nearer hand to the second's box. Meaningful for a person only."""
        return np.minimum(self._gap_from(*self._point(1)), self._gap_from(*self._point(2)))

    @cached_property
    def from_foot(self) -> Doubles:
        """From the first's leading foot to the second's box. Meaningful for a person only."""
        return self._gap_from(*self._point(3))

    @cached_property
    def from_head(self) -> Doubles:
        """From the first's head to the second's centre. Meaningful for a person only."""
        ahead, below = self._point(0)
        return np.asarray(np.hypot(self.ahead - ahead, self.below - below))

    @cached_property
    def sees(self) -> Bools:
        """Section 2.3: a person's or an animal's gaze field is a box that starts at the eyeline."""
        has_eyes: Bools = self._is_person | (self._scenes.category[self._first] == _ANIMAL)
        lower: Doubles = self.below + _EYELINE * 2 * self._half(self._first)[1]
        return has_eyes & (self.ahead > 0) & (lower > -_GAZE_ABOVE) & (lower < _GAZE_BELOW)

    @cached_property
    def wears(self) -> Bools:
        """Clothing on a person's head."""
        return self._is_person & self._second_is(_CLOTHING) & (self.from_head < _HEAD)

    @cached_property
    def holds(self) -> Bools:
        """Food, a toy or clothing at a person's hand."""
        is_light = self._second_is(_FOOD, _TOY, _CLOTHING) & ~self.wears
        return self._is_person & is_light & (self.from_hand < _REACH)

    @cached_property
    def is_near(self) -> Bools:
        """Anything within a step of a person."""
        return self._is_person & (self.gap < _NEAR)

    @cached_property
    def faces(self) -> Bools:
        """Anything in a person's gaze field."""
        return self._is_person & self.sees

    @cached_property
    def _is_person(self) -> Bools:
        return self._scenes.is_person[self._first]

    def _second_is(self, *categories: int) -> Bools:
        return np.isin(self._scenes.category, categories)[self._second]

    def _offset(self, values: Doubles) -> Doubles:
        return values[self._second] - values[self._first]

    def _half(self, rows: Ints) -> Doubles:
        return np.array([self._scenes.width[rows], self._scenes.height[rows]]) / (2 * self._scale)

    def _point(self, part: int) -> Doubles:
        return np.asarray(
            _BODY[self._scenes.pose[self._first], part].T * 2 * self._half(self._first)
        )

    def _gap_from(
        self, ahead: Doubles | int, below: Doubles | int, half: Doubles | int = 0
    ) -> Doubles:
        offset = np.abs([self.ahead - ahead, self.below - below])
        return np.asarray(np.hypot(*np.maximum(offset - half - self._half(self._second), 0)))
