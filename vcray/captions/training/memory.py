"""How much of a GPU's memory a training takes. `python -m benchmarks.gpu` checks the estimate."""

from typing import Any

import numpy as np

from vcray.captions.packed import can_pack
from vcray.captions.recipes import Recipe
from vcray.captions.tokens import Rows

CUDA_BYTES = 1 << 30
"""What a process takes for CUDA itself."""
_SLACK = 1.5  # The allocator's blocks fit badly, since no two batches have the same size.


def training_bytes(model: Any, recipe: Recipe, lengths: Rows, *, has_bfloat16: bool) -> int:
    """An upper estimate for one process, on captions with these numbers of tokens."""
    config, learning = model.config, 1 - (recipe.frozen or 0)
    # Four bytes for each weight. One that learns also has a gradient and Adam's two moments.
    weights = 4 * model.num_parameters() * (1 + 3 * learning)

    cells = recipe.batch_size * max(int(lengths.max()), recipe.padded_to or 0)
    is_packed = can_pack(model) and not recipe.padded_to
    tokens = recipe.batch_size * float(np.mean(lengths)) if is_packed else cells
    # For its backward pass a layer keeps 14 vectors a token, and attention 4 for each padded cell.
    vectors = (14 * tokens + 4 * cells) * config.num_hidden_layers * learning
    activations = vectors * config.hidden_size * (3 if recipe.bfloat16 and has_bfloat16 else 4)
    return CUDA_BYTES + int(weights + _SLACK * activations)
