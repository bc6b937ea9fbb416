"""How to fine-tune: the paper's way, and ours. docs/captions.md says how ours was chosen."""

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
    layer_decay: float = 1.0
    """Each layer's learning rate, as a share of that of the layer above."""
    frozen: float | None = None
    """The share of layers, from the bottom, that stay as they are along with the embeddings."""
    dropout: bool = True
    padded_to: int | None = None
    """Pad every caption to this length and keep to float32. Default: every shortcut."""


PAPER = Recipe(epochs=4, batch_size=10, learning_rate=2e-5, padded_to=128)  # Sections 5.1 to 5.3.


def fast(captions: int, width: int) -> Recipe:
    """For this many training captions, and an encoder of this hidden size."""
    batch_size = min(max(2 ** round(math.log2(captions / 350)), 16), 512)
    return Recipe(
        epochs=2,
        batch_size=batch_size,
        learning_rate=1e-4 * math.sqrt(batch_size / 64) * 384 / width,
        warmup=0.1,
        frozen=0.0,
        dropout=False,
    )


def choose(name: RecipeName, captions: int, width: int, **changes: float | None) -> Recipe:
    """A recipe, with those of the changes that are given."""
    recipe = PAPER if name == "paper" else fast(captions, width)
    given = {field: value for field, value in changes.items() if value is not None}
    return replace(recipe, **given)  # type: ignore[arg-type]
