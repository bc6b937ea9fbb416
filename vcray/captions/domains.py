"""The captions that a model of one domain learns from, after section 7.1."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcray.captions.examples import Examples
from vcray.captions.metrics import Floats
from vcray.captions.recipes import Task
from vcray.captions.settings import ALL
from vcray.captions.tokens import Rows
from vcray.captions.training.batches import balancing

_FEWEST_CAPTIONS = 10  # One of the paper's batches.


class Split(NamedTuple):
    """A split's captions and, for `all` and then each domain, which of them are in it."""

    examples: Examples
    domains: dict[str, NDArray[np.bool_]]

    def rows(self, task: Task, domain: str = ALL) -> Rows:
        """The captions of a domain that have an answer in this task."""
        return np.flatnonzero(self.examples.usable(task) & self.domains[domain])


class TrainingRows(NamedTuple):
    """Rows of train and of val."""

    train: Rows
    val: Rows
    sample_weights: Floats | None
    """How likely each training caption is to be drawn, where that is not alike."""
    lack: str | None
    """Why no model can be trained on them."""


def select(splits: Mapping[str, Split], task: Task, domain: str) -> TrainingRows:
    """A domain that val lacks has its epoch chosen on the whole of val."""
    train, val = (splits[name].rows(task, domain) for name in ("train", "val"))
    val = val if len(val) else splits["val"].rows(task)
    truth = splits["train"].examples.truth(task)[train]
    lack = None
    if len(train) < (1 if domain == ALL else _FEWEST_CAPTIONS):
        lack = f"too few training captions: {len(train)}"
    elif not len(val):
        lack = "no val captions"
    elif task == "classification" and not np.ptp(truth):
        lack = "only one class in the training captions"
    is_balanced = task == "classification" and domain != ALL and not lack
    return TrainingRows(train, val, balancing(truth) if is_balanced else None, lack)
