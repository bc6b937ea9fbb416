"""DINOv2-small's forward pass, which keeps a summary of each layer rather than its tokens.

It reads the published checkpoint itself, which spares each worker the import of `transformers`.
Only the matrix products are in `dtype`: the sums that run through the layers stay in float32.
"""

from typing import NamedTuple

import torch
from safetensors.torch import load
from torch import Tensor
from torch.nn import functional

from vcray.complexity.arrays import Floats, Uint8s
from vcray.complexity.learned.tensors import standardized

_WIDTH, _HEADS, _LAYERS, _PATCH, _TRAINED_GRID = 384, 6, 12, 14, 37

Affine = tuple[Tensor, Tensor]


class _Layer(NamedTuple):
    attention_norm: Affine
    queries_keys_values: Affine
    attention_out: Affine
    mlp_norm: Affine
    mlp_in: Affine
    mlp_out: Affine


class Dinov2:
    """Call it with a stack of square images. Threads may share it."""

    def __init__(
        self, checkpoint: bytes, side: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        weights = {name: tensor.to(device) for name, tensor in load(checkpoint).items()}
        self._device, self._dtype = device, dtype
        self._patches = _affine(weights, "embeddings.patch_embeddings.projection")
        self._layers = [_layer(weights, f"encoder.layer.{n}", dtype) for n in range(_LAYERS)]

        positions = weights["embeddings.position_embeddings"]
        grid = positions[:, 1:].reshape(1, _TRAINED_GRID, _TRAINED_GRID, -1).permute(0, 3, 1, 2)
        self._positions = functional.interpolate(grid, size=side // _PATCH, mode="bicubic")
        self._class_token = weights["embeddings.cls_token"] + positions[:, :1]

    @torch.inference_mode()
    def __call__(self, images: Uint8s) -> Floats:
        """For each layer: the mean and spread of its normalised patches, and its class token."""
        colors = standardized(images, self._device)
        patches = functional.conv2d(colors, *self._patches, stride=_PATCH)
        patches = (patches + self._positions).flatten(2).transpose(1, 2)
        tokens = torch.cat([self._class_token.expand(len(images), -1, -1), patches], dim=1)
        summaries = []
        for layer in self._layers:
            tokens += self._attention(tokens, layer)
            tokens += self._mlp(tokens, layer)
            patches = functional.layer_norm(tokens, (_WIDTH,))[:, 1:]
            mean = patches.mean(dim=1)
            spread = patches.sub_(mean[:, None]).square_().mean(dim=1).sqrt()
            summaries += [mean, spread, tokens[:, 0].clone()]
        return torch.cat(summaries, dim=1).cpu().numpy()

    def _attention(self, tokens: Tensor, layer: _Layer) -> Tensor:
        mixed = functional.linear(
            self._norm(tokens, layer.attention_norm), *layer.queries_keys_values
        )
        queries, keys, values = mixed.view(*tokens.shape[:2], 3, _HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        return functional.linear(attended.transpose(1, 2).flatten(2), *layer.attention_out)

    def _mlp(self, tokens: Tensor, layer: _Layer) -> Tensor:
        hidden = functional.linear(self._norm(tokens, layer.mlp_norm), *layer.mlp_in)
        return functional.linear(functional.gelu(hidden), *layer.mlp_out)

    def _norm(self, tokens: Tensor, norm: Affine) -> Tensor:
        return functional.layer_norm(tokens, (_WIDTH,), *norm, eps=1e-6).to(self._dtype)


def _layer(weights: dict[str, Tensor], prefix: str, dtype: torch.dtype) -> _Layer:
    def linear(*names: str, scaled_by: str | None = None) -> Affine:
        """Several maps as one, with the scale that follows it folded in."""
        maps = (_affine(weights, f"{prefix}.{name}") for name in names)
        weight, bias = map(torch.cat, zip(*maps, strict=True))
        scale = weights[f"{prefix}.{scaled_by}.lambda1"] if scaled_by else torch.ones_like(bias)
        return (weight * scale[:, None]).to(dtype), (bias * scale).to(dtype)

    return _Layer(
        _affine(weights, f"{prefix}.norm1"),
        linear(*(f"attention.attention.{name}" for name in ("query", "key", "value"))),
        linear("attention.output.dense", scaled_by="layer_scale1"),
        _affine(weights, f"{prefix}.norm2"),
        linear("mlp.fc1"),
        linear("mlp.fc2", scaled_by="layer_scale2"),
    )


def _affine(weights: dict[str, Tensor], name: str) -> Affine:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]
