"""BERT's forward pass without padding, on the weights of an ordinary `transformers` model.

The tokens of a batch lie end to end through every dense layer, where nearly all the work is. Only
attention sees them in rows. The head reads the first token alone, so the last layer computes no
other.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vcray.captions.tokens import Tokens
from vcray.captions.transfer import to_device


class _Layout(NamedTuple):
    """Between tokens end to end, and a grid with a row for each caption."""

    token_of_cell: Tensor
    cell_of_token: Tensor
    is_real: Tensor

    def to_rows(self, tokens: Tensor) -> Tensor:
        return tokens.index_select(0, self.token_of_cell).view(*self.is_real.shape, -1)


def can_pack(model: Any) -> bool:
    """Whether this is BERT's architecture, as MiniLM and E5 are too."""
    return model.config.model_type == "bert" and not model.config.is_decoder


def first_token_states(model: Any, tokens: Tokens) -> Tensor:
    """What `model.bert` gives for each caption's first token."""
    ids, is_real = tokens.padded(0)
    width = is_real.shape[1]
    arrays = ids[is_real], is_real.cumsum() - 1, np.flatnonzero(is_real), is_real
    ids_end_to_end, *places = (to_device(array, model.device) for array in arrays)
    layout = _Layout(*places)

    states: Tensor = model.bert.embeddings(
        input_ids=ids_end_to_end[:, None], position_ids=layout.cell_of_token[:, None] % width
    )[:, 0]
    if torch.is_autocast_enabled("cpu"):  # A GPU's autocast widens them again at each norm.
        states = states.bfloat16()
    for layer in model.bert.encoder.layer:
        attention = layer.attention.self
        keys, values = (layout.to_rows(dense(states)) for dense in (attention.key, attention.value))
        if layer is model.bert.encoder.layer[-1]:
            states = states[layout.token_of_cell[::width]]
            seen = _attend(attention, attention.query(states)[:, None], keys, values, layout)
        else:
            queries = layout.to_rows(attention.query(states))
            seen = _attend(attention, queries, keys, values, layout)
            seen = seen.index_select(0, layout.cell_of_token)
        states = layer.attention.output(seen, states)
        states = layer.output(layer.intermediate(states), states)
    return states


def _attend(attention: Any, query: Tensor, key: Tensor, value: Tensor, layout: _Layout) -> Tensor:
    query, key, value = (
        rows.view(*rows.shape[:2], attention.num_attention_heads, -1).transpose(1, 2)
        for rows in (query, key, value)
    )
    is_real = layout.is_real[:, None, None]
    if query.is_cuda:
        seen = functional.scaled_dot_product_attention(query, key, value, is_real)
    else:  # On rows this short, the fused kernel's backward pass is several times slower.
        scores = query @ key.mT * query.shape[-1] ** -0.5
        seen = scores.masked_fill(~is_real, -torch.inf).softmax(-1) @ value
    return seen.transpose(1, 2).flatten(2).flatten(0, 1)
