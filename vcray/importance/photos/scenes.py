"""Photographs as scenes. An object is all the boxes of one kind, since a caption names kinds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from vcray.importance.arrays import Bools, Doubles, Ints, one_hot, runs
from vcray.importance.photos.boxes import IMAGES, SIDES, Boxes, kinds_of
from vcray.importance.photos.objects import VOCABULARY
from vcray.importance.scenes import Scenes


@dataclass(frozen=True)
class Photos(Scenes):
    """Each image is a class of its own. In a scene the objects are in the order of their kinds."""

    medium, vocabulary = "photographs", VOCABULARY

    images: pa.Table
    counts: Ints
    """How many boxes each object has."""
    boxes: Doubles
    """Left, top, right and bottom as shares of the image: object by object, the largest first."""

    @classmethod
    def of(cls, found: Boxes) -> Self:
        """Boxes of other kinds than the 80 are left out."""
        images, kinds = found.images.select(IMAGES.names), kinds_of(found.boxes)
        rows, kinds = found.boxes.filter(kinds >= 0), kinds[kinds >= 0]
        scene, (x, y, width, height) = rows["scene"].to_numpy(), (rows[s].to_numpy() for s in SIDES)
        boxes = np.column_stack([x, y, x + width, y + height]) / _frames(images)[scene]
        boxes = boxes.clip(0, 1)
        keys = scene * len(VOCABULARY.kinds) + kinds
        objects, counts = np.unique(keys, return_counts=True)
        scene, kind = np.divmod(objects, len(VOCABULARY.kinds))
        return cls(
            np.arange(len(images)),
            np.bincount(scene, minlength=len(images)),
            kind,
            images,
            counts,
            boxes[np.lexsort((*boxes.T, -_areas(boxes), keys))],
        )

    def take(self, scenes: Ints) -> Self:
        """These scenes alone, in this order."""
        rows = self.objects_of(scenes)
        return type(self)(
            self.classes[scenes],
            self.sizes[scenes],
            self.kind[rows],
            self.images.take(scenes),
            self.counts[rows],
            self.boxes[self.boxes_of(rows)],
        )

    def position(self) -> Doubles:
        """Of the largest box. The smaller it is, the farther away it is taken to be."""
        return np.column_stack([self.centres[self.largest], 1 - np.sqrt(self.areas[self.largest])])

    def semantics(self) -> Doubles:
        """Boxes show no pose or gaze: so the scene's kinds by category, and a person's touch."""
        categories = self.scene_total(one_hot(self.category, len(VOCABULARY.categories)))
        return np.column_stack([categories, self.total(self.involves()[self.reverse])])

    def involves(self) -> Bools:
        """People with whatever one of their boxes overlaps."""
        return self.is_person[self.pairs.first] & (self.covered[self.reverse] > 0)

    def columns(self) -> dict[str, pa.Array]:
        """The image, the number of boxes, and the largest of them in pixels."""
        images = self.images.take(self.scene)
        left, top, right, bottom = (self.boxes[self.largest] * _frames(images)).T
        sides = np.round([left, top, right - left, bottom - top], 2)
        return {
            **dict(zip(images.column_names, images.columns, strict=True)),
            "boxes": pa.array(self.counts),
            **dict(zip(SIDES, map(pa.array, sides), strict=True)),
        }

    def boxes_of(self, objects: Ints) -> Ints:
        """The rows of these objects' boxes."""
        return runs(self.largest[objects], self.counts[objects])

    @cached_property
    def largest(self) -> Ints:
        """The row of each object's largest box."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def areas(self) -> Doubles:
        """Of each box, as a share of the image."""
        return _areas(self.boxes)

    @cached_property
    def centres(self) -> Doubles:
        """Of each box: x and y."""
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @cached_property
    def covered(self) -> Doubles:
        """For each pair, the most of the first's largest box that one of the second's covers."""
        first, second = self.pairs
        counts = self.counts[second]
        own, other = np.repeat(self.largest[first], counts), self.boxes[self.boxes_of(second)]
        common = _areas(self.boxes[own].clip(np.tile(other[:, :2], 2), np.tile(other[:, 2:], 2)))
        shares = common / np.where(common, self.areas[own], 1)
        return np.maximum.reduceat(shares, np.cumsum(counts) - counts)


def _frames(images: pa.Table) -> Doubles:
    return np.column_stack(
        [images[side].to_numpy() for side in ("image_width", "image_height") * 2]
    )


def _areas(boxes: Doubles) -> Doubles:
    return np.asarray(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1))
