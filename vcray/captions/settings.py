"""Everything that decides a data set, and a model."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from vcray.captions.hypernyms.masking import LEVELS, Hypernyms, Masking
from vcray.captions.recipes import RecipeName, Task
from vcray.settings import Settings

Level = Annotated[int, Field(ge=LEVELS[0], le=LEVELS[-1])]
ALL = "all"
"""The domain that holds every caption."""


class SplitSettings(Settings):
    """What to predict, and how images are drawn for val and test."""

    model_config = ConfigDict(populate_by_name=True)

    target: str = Field(default="complexity", min_length=1, alias="metric")
    """The column of the scores to predict. Values outside 0 to 1 are scaled to that range."""
    test_share: float = Field(default=0.1, gt=0, lt=1)
    """The share of images to test on, if neither --test nor COCO's val names them."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of the random split."""


class _HypernymSettings(Settings):
    hypernyms: Hypernyms = "placeholders"
    """Mask with the paper's placeholders (object, acts, plain), or with WordNet's hypernyms."""
    depth: int = Field(default=1, ge=1, le=20)
    """How many steps to go up in WordNet. A poodle becomes a dog at 1, and an animal at 3."""

    @field_validator("depth")
    @classmethod
    def _needs_wordnet(cls, depth: int, info: ValidationInfo) -> int:
        if depth != 1 and info.data.get("hypernyms") == "placeholders":
            raise PydanticCustomError("depth", "it goes with --hypernyms wordnet")
        return depth

    def masking_at(self, level: int) -> Masking:
        """One value for each way to mask, so without the settings that change nothing."""
        is_wordnet = level and self.hypernyms == "wordnet"
        return Masking(level, self.hypernyms, self.depth) if is_wordnet else Masking(level)


class HypernymizeSettings(_HypernymSettings):
    """Which words are masked, and by what."""

    level: Level = 4
    """1 masks nouns, 2 also verbs, 3 also adjectives, 4 also adverbs."""


class _ModelSettings(_HypernymSettings):
    base_model: str = Field(default="google-bert/bert-base-uncased", min_length=1)
    """An encoder: its name at Hugging Face, or a folder, local or s3://."""
    recipe: RecipeName = "fast"
    """How to train: vcray's faster way, or exactly as in sections 5.2 and 5.3 of the paper."""
    epochs: int | None = Field(default=None, ge=1, le=1000)
    """Passes over the training captions. Default: the recipe's."""
    batch_size: int | None = Field(default=None, ge=1, le=65536)
    """Captions in each step, over all workers together. Default: the recipe's."""
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    """The highest learning rate. Default: the recipe's."""
    max_tokens: int = Field(default=128, ge=4)
    """Longer captions are cut to this, or to the encoder's own limit."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of the initial weights, the order of the captions, and dropout."""


class TrainSettings(_ModelSettings):
    """The task, the captions, the encoder and the recipe."""

    task: Task = "regression"
    """Predict the score itself, or whether an image is in the top tenth rather than the bottom."""
    domain: str = ALL
    """Learn only from the images with an object of this supercategory, such as food."""
    level: Level = 0
    """1 masks nouns, 2 also verbs, 3 also adjectives, 4 also adverbs. The model remembers it."""

    @property
    def masking(self) -> Masking:
        """What the model reads in place of a caption."""
        return self.masking_at(self.level)


class GridSettings(_ModelSettings):
    """The cells of a grid, and what all their trials have in common."""

    task: tuple[Task, ...] = ()
    """Only these tasks; repeat it for each. Default: both."""
    domain: tuple[str, ...] = ()
    """Train only on these domains; repeat it for each. Default: all, and each supercategory."""
    level: tuple[Level, ...] = ()
    """Only these levels of masking; repeat it for each. Default: 0 to 4."""
    seeds: int = Field(default=1, ge=1, le=100)
    """Train each cell this many times, with seeds that count up from --seed."""
    keep_weights: bool = False
    """Keep each trial's model, in GRID/models. 130 of BERT-base take 57 GB."""

    @field_validator("task", "domain", "level", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str | int) else value

    def differences(self, earlier: Self) -> list[str]:
        """Other cells, seeds or kept weights only extend a grid."""
        free = set(type(self).model_fields) - set(_ModelSettings.model_fields)
        return super().differences(earlier.model_copy(update={n: getattr(self, n) for n in free}))

    def for_trial(self, task: Task, domain: str, level: int, seed: int) -> TrainSettings:
        """With these, `train` makes the model of that trial."""
        shared = self.model_dump(include=set(_ModelSettings.model_fields) - {"seed"})
        return TrainSettings.of(**shared, task=task, domain=domain, level=level, seed=seed)


class PredictSettings(Settings):
    """What a row of predictions is."""

    per_image: bool = False
    """Give one row for each image of the table, with the mean of its captions' predictions."""
