"""A data set's captions, as arrays."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from vcray.captions.metrics import Floats, Images
from vcray.captions.recipes import Task


@dataclass(frozen=True)
class Examples:
    """One entry a caption. Outside the top and bottom tenth, the label is not a number."""

    captions: NDArray[np.object_]
    images: Images
    targets: Floats
    labels: Floats

    def __len__(self) -> int:
        return len(self.captions)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def truth(self, task: Task) -> Floats:
        """What a model of this task should answer."""
        return self.targets if task == "regression" else self.labels

    def usable(self, task: Task) -> NDArray[np.bool_]:
        """Which captions have an answer in this task."""
        return np.asarray(~np.isnan(self.truth(task)))

    def for_task(self, task: Task) -> "Examples":
        """The usable captions."""
        return self[self.usable(task)]
