"""How to fine-tune: the paper's way, and ours. docs/captions-results.md compares them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

Task = Literal["regression", "classification"]
RecipeName = Literal["fast", "paper"]


@dataclass(frozen=True)
class Recipe:
    """AdamW at torch's defaults, with a learning rate that falls in a line to nothing."""

    epochs: int
    batch_size: int
    learning_rate: float
    warmup: float = 0.0
    """The share of steps over which the learning rate first rises."""
    frozen: float | None = None
    """The share of layers, from the bottom, that stay as they are along with the embeddings."""
    word_dropout: float = 0.0
    """The chance that a token is left out of a training caption."""
    no_dropout_share: float = 0.0
    """The share of steps, at the end, without dropout of any kind: as the model will be used."""
    neutral_head: bool = False
    """Start by answering the training mean, so that no early step is spent on undoing noise."""
    head_lr_factor: float = 1.0
    """The head's learning rate over the rest's. With a slow head, the encoder bends to suit it."""
    bfloat16: bool = False
    """Multiply in it where the hardware can. Weights and their updates stay in float32."""
    padded_to: int | None = None
    """Pad every caption to this length, and take no shortcut. Default: as little as can be."""


PAPER = Recipe(epochs=4, batch_size=10, learning_rate=2e-5, padded_to=128)  # Sections 5.1 to 5.3.


def fast(captions: int, width: int) -> Recipe:
    """For this many training captions, and an encoder of this hidden size.

    A few hundred steps do the work, so batches grow with the data and a small set repeats more.
    """
    batch_size = min(max(2 ** round(math.log2(captions / 175)), 16), 512)
    return Recipe(
        epochs=min(max(math.ceil(250 * 16 / captions), 2), 4),
        batch_size=batch_size,
        learning_rate=1e-4 * math.sqrt(batch_size / 128) * 768 / max(width, 384),
        warmup=0.1,
        frozen=0.5,
        word_dropout=0.1,
        no_dropout_share=0.1,
        neutral_head=True,
        head_lr_factor=10,
        bfloat16=True,
    )


def choose(name: RecipeName, captions: int, width: int, **changes: float | None) -> Recipe:
    """A recipe, with those of the changes that are given."""
    recipe = PAPER if name == "paper" else fast(captions, width)
    given = {field: value for field, value in changes.items() if value is not None}
    return replace(recipe, **given)  # type: ignore[arg-type]
