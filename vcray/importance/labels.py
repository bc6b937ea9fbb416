"""Labels of objects: the true ones, and a method's."""

from typing import NamedTuple

from vcray.importance.arrays import Bools, Doubles, Ints
from vcray.importance.scenes import Scenes


class Labelled(NamedTuple):
    """Scenes with their ground truth."""

    scenes: Scenes
    occurrence: Doubles
    threshold: float

    @property
    def important(self) -> Bools:
        """Each object's label."""
        return self.occurrence >= self.threshold

    def take(self, scenes: Ints) -> "Labelled":
        """These scenes alone."""
        occurrence = self.occurrence[self.scenes.objects_of(scenes)]
        return Labelled(self.scenes.take(scenes), occurrence, self.threshold)


class Prediction(NamedTuple):
    """Each object's label, and what else the method can tell."""

    important: Bools
    score: Doubles | None = None
    """The expected soft occurrence."""
    confidence: Doubles | None = None
    """Any number that is greater where the object is likelier to be important."""
