"""What the study asks of any scenes, be they clip art or photographs, and their sentences."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa

from vcray.importance.arrays import Bools, Doubles, Ints, runs
from vcray.importance.vocabulary import Vocabulary

Medium = Literal["clip art", "photographs"]
FeatureColumns = dict[str, Doubles | Ints]
"""One value an object under each name, or NaN."""


class Sentences(NamedTuple):
    """Sentences, each with the number of its scene."""

    scene: Ints
    text: list[str]


class DescribedScene(NamedTuple):
    """A scene of which only the kinds of object and the sentences are needed."""

    kinds: list[int]
    sentences: list[str]


class Pairs(NamedTuple):
    """Every ordered pair of two objects in one scene, sorted by `first` and then by `second`."""

    first: Ints
    second: Ints


@dataclass(frozen=True)
class Scenes(ABC):
    """`classes` and `sizes` have one entry a scene; the rest have one an object, scene by scene.

    Scenes of one class are too alike to be parted by a split.
    """

    medium: ClassVar[Medium]
    vocabulary: ClassVar[Vocabulary]

    classes: Ints
    sizes: Ints
    kind: Ints

    @abstractmethod
    def take(self, scenes: Ints) -> Self:
        """These scenes alone, in this order."""

    @abstractmethod
    def position(self) -> Doubles:
        """Columns of x, y and depth, each from 0 to 1 within the picture."""

    @abstractmethod
    def semantics(self) -> Doubles:
        """Section 2.3: columns for what goes on in the scene, and who attends to the object."""

    @abstractmethod
    def involves(self) -> Bools:
        """For each pair, whether the first is a person who has to do with the second."""

    @abstractmethod
    def columns(self) -> dict[str, pa.Array]:
        """The columns of a table that say where each object is."""

    def objects_of(self, scenes: Ints) -> Ints:
        """The rows of these scenes' objects."""
        return runs(self.starts[scenes], self.sizes[scenes])

    def batches(self, pairs: int = 100_000) -> Iterator[Self]:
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
    def category(self) -> Ints:
        """Each object's category."""
        return np.asarray(self.vocabulary.category_of[self.kind])

    @cached_property
    def is_person(self) -> Bools:
        """Whether each object is a person."""
        return np.isin(self.kind, self.vocabulary.people)

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs of objects that share a scene."""
        first = np.repeat(np.arange(len(self.kind)), self.sizes[self.scene])
        second = self.objects_of(self.scene)
        return Pairs(first[first != second], second[first != second])

    @cached_property
    def reverse(self) -> Ints:
        """For each pair, the place of the same two objects in the other order."""
        return np.lexsort(self.pairs)

    def total(self, values: Doubles | Ints | Bools) -> Doubles:
        """For each object, the sum of a value over the pairs in which it is first."""
        return np.bincount(self.pairs.first, values, len(self.kind)).astype(float)

    def least(self, key: Doubles, among: Bools) -> Ints:
        """For each object, its pair with the least key among some, or -1."""
        pairs = np.flatnonzero(among)
        pairs = pairs[np.lexsort((key[pairs], self.pairs.first[pairs]))]
        objects, firsts = np.unique(self.pairs.first[pairs], return_index=True)
        least = np.full(len(self.kind), -1)
        least[objects] = pairs[firsts]
        return least

    def scene_total(self, columns: Doubles) -> Doubles:
        """For each object, the sum of each column over its whole scene."""
        totals = np.zeros((len(self.sizes), columns.shape[1]))
        np.add.at(totals, self.scene, columns)
        return totals[self.scene]
