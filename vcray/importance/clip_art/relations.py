"""How the first object of each pair stands to the second: sees it, holds it, wears it, is near."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vcray.importance.arrays import Bools, Doubles, Ints
from vcray.importance.clip_art.objects import CATEGORIES

if TYPE_CHECKING:
    from vcray.importance.clip_art.scenes import ClipArt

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


class Relations:
    """Arrays with one entry for each of `scenes.pairs`."""

    def __init__(self, scenes: "ClipArt") -> None:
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
