"""From tokens to one logit a caption, for any encoder with a sequence-classification head."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from vcray.captions.metrics import Floats
from vcray.captions.packed import can_pack, first_token_states
from vcray.captions.tokens import Rows, Tokens
from vcray.captions.transfer import to_device
from vcray.system.hardware import has_bfloat16

# In float32, and twice as many in bfloat16. On a CPU, as many as stay in its cache.
_TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 16384}
# Not cuDNN's, which plans anew for each shape.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

# On a CPU, torch keeps a kernel for each of the last 1,024 shapes. Packed batches seldom repeat
# a shape, so that would only hold gigabytes. Both limits are read at the first multiplication.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


class CaptionNetwork(nn.Module):
    """By default it packs tokens where it can, and multiplies in bfloat16 where that is faster."""

    def __init__(self, model: Any, *, padded_to: int | None = None, exact: bool = False) -> None:
        super().__init__()
        self.model, self.padded_to = model, padded_to
        self.is_packed = padded_to is None and can_pack(model)
        self.is_mixed = not exact and has_bfloat16(model.device)

    def forward(self, tokens: Tokens) -> Tensor:
        """The logits, in float32."""
        model = self.model
        precision = torch.autocast(model.device.type, torch.bfloat16, enabled=self.is_mixed)
        with precision, sdpa_kernel(_ATTENTION):
            if not self.is_packed:
                arrays = tokens.padded(model.config.pad_token_id or 0, self.padded_to or 0)
                ids, mask = (to_device(array, model.device).long() for array in arrays)
                return torch.as_tensor(
                    model(input_ids=ids, attention_mask=mask).logits[:, 0].float()
                )
            states = first_token_states(model, tokens)
        # The head costs next to nothing, and in bfloat16 its answers would come in coarse steps.
        logits: Tensor = model.classifier(model.dropout(model.bert.pooler(states[:, None].float())))
        return logits[:, 0]

    @torch.inference_mode()
    def predict(self, tokens: Tokens, advance: Callable[[int], None] = lambda _: None) -> Floats:
        """The sigmoid of each logit (equation 4). `advance` is told of each batch that is done."""
        self.eval()
        device = self.model.device
        predictions = torch.empty(len(tokens), device=device)
        lengths = np.maximum(tokens.lengths, self.padded_to or 0)
        room = _TOKENS_AT_ONCE[device.type] * (2 if self.is_mixed else 1)
        for rows in _of_like_length(lengths, room):
            predictions[to_device(rows, device)] = self(tokens[rows]).sigmoid()
            advance(len(rows))
        return predictions.cpu().double().numpy()


def _of_like_length(lengths: Rows, room: int) -> Iterator[Rows]:
    longest_first, start = np.argsort(-lengths, kind="stable"), 0
    while start < len(lengths):
        size = max(1, room // lengths[longest_first[start]])
        yield longest_first[start : start + size]
        start += size
