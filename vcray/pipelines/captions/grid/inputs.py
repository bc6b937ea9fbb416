"""What all trials start from. It is made once, by the driver."""

from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import torch

from vcray.captions.domains import Split
from vcray.captions.model import Model
from vcray.captions.settings import GridSettings, TrainSettings
from vcray.captions.tokens import Tokens
from vcray.pipelines.captions.grid.plan import Cell
from vcray.pipelines.captions.inputs import Dataset, say_cut
from vcray.pipelines.captions.masking import mask
from vcray.storage.folders import local_copy
from vcray.storage.output import Output


class Base(NamedTuple):
    """The base model, and for each seed the new weights that differ from its own."""

    model: Model
    heads: dict[int, dict[str, torch.Tensor]]

    @classmethod
    def load(cls, settings: GridSettings, seeds: set[int]) -> "Base":
        """Each seed's head is the one that `train` would start from."""
        with local_copy(settings.base_model) as source:
            models = (Model.from_base(source, settings.max_tokens, seed) for seed in sorted(seeds))
            first = next(models)
            own = first.encoder.state_dict()
            heads = [
                {
                    name: w
                    for name, w in model.encoder.state_dict().items()
                    if not w.equal(own[name])
                }
                for model in models
            ]
        return cls(first, dict(zip(sorted(seeds), [{}, *heads], strict=True)))


class Text(NamedTuple):
    """A split's captions at one level. The workers of a node share its memory."""

    captions: pa.Array
    tokens: Tokens


@dataclass(frozen=True)
class TrialInputs:
    """The base model, the data set, and its captions masked and tokenised at each level."""

    settings: GridSettings
    output: Output
    cells: list[Cell]
    base: Base
    metric: str
    splits: dict[str, Split]
    images: pa.ChunkedArray
    """The name of each caption's image, in val."""
    texts: dict[int, dict[str, Text]]

    @classmethod
    def of(
        cls, settings: GridSettings, output: Output, cells: list[Cell], base: Base, data: Dataset
    ) -> "TrialInputs":
        """For the trials of these cells."""
        levels = sorted({cell.level for cell in cells})
        written = [split.examples.captions for split in data.splits.values()]
        maskings = [settings.masking_at(level) for level in levels]
        texts: dict[int, dict[str, Text]] = {level: {} for level in levels}
        masked = mask([text for part in written for text in part], maskings)
        for level, captions in zip(levels, masked, strict=True):
            start = 0
            for name, (examples, _) in data.splits.items():
                part, start = captions[start : start + len(examples)], start + len(examples)
                texts[level][name] = Text(
                    pa.array(part, pa.large_string()), base.model.tokenize(part)
                )
        say_cut(sum(text.tokens.cut for text in texts[levels[0]].values()), base.model)
        return cls(
            settings, output, cells, base, data.metric, data.splits, data.images("val"), texts
        )

    def start(self, cell: Cell) -> tuple[Model, TrainSettings]:
        """Make the base model a cell's, before training. Each trial has its own copy of it."""
        settings = self.settings.for_trial(*cell)
        model = self.base.model
        model.encoder.load_state_dict(self.base.heads[cell.seed], strict=False)
        model.describe(cell.task, self.metric, cell.seed, cell.trained_on, settings.masking)
        return model, settings
