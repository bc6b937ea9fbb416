"""The trials that a grid's settings ask for."""

from itertools import product
from typing import Any, NamedTuple, get_args
from urllib.parse import quote

from vcray.captions.domains import select
from vcray.captions.hypernyms.masking import LEVELS
from vcray.captions.recipes import Task
from vcray.captions.settings import GridSettings
from vcray.pipelines.captions.inputs import Dataset
from vcray.pipelines.captions.train import recipe_of

_ANY_WIDTH = 768  # It changes a recipe's learning rate, and not its epochs.


class Cell(NamedTuple):
    """What sets a trial apart, under the names of the tables' columns."""

    task: Task
    trained_on: str
    level: int
    seed: int

    @classmethod
    def of(cls, row: dict[str, Any]) -> "Cell":
        """The cell that a row belongs to."""
        return cls(*(row[name] for name in cls._fields))

    @property
    def name(self) -> str:
        """That of its trial in Tune, its run in TensorBoard and its model's folder."""
        return f"{self.task}-{quote(self.trained_on, safe='')}-level{self.level}-seed{self.seed}"

    def __str__(self) -> str:
        return f"{self.task} on {self.trained_on}, level {self.level}, seed {self.seed}"


class Trial(NamedTuple):
    """A cell, and its size."""

    cell: Cell
    captions: int
    epochs: int
    lack: str | None
    """Why it cannot be trained."""

    @property
    def passes(self) -> int:
        """How many captions it trains on, over all epochs."""
        return self.captions * self.epochs


def spell_out(settings: GridSettings, data: Dataset) -> GridSettings:
    """With each task, domain and level named, once."""
    for domain in settings.domain:
        data.require_domain(domain)
    axes = {"task": get_args(Task), "domain": data.splits["train"].domains, "level": LEVELS}
    chosen = {
        name: tuple(value for value in every if value in (getattr(settings, name) or every))
        for name, every in axes.items()
    }
    return settings.model_copy(update=chosen)


def plan(settings: GridSettings, data: Dataset) -> list[Trial]:
    """The largest first, so that none is left to run alone at the end."""
    trials, seeds = [], range(settings.seed, settings.seed + settings.seeds)
    for task, domain in product(settings.task, settings.domain):
        selection = select(data.splits, task, domain)
        captions, last = len(selection.train), settings.for_trial(task, domain, 0, seeds[-1])
        epochs = 0 if selection.lack else recipe_of(last, captions, _ANY_WIDTH).epochs
        trials += [
            Trial(Cell(task, domain, level, seed), captions, epochs, selection.lack)
            for seed, level in product(seeds, settings.level)
        ]
    return sorted(trials, key=lambda trial: -trial.passes)
