"""Which weights learn, and how fast at each step."""

from typing import Any

import torch
from torch import nn

from vcray.captions.recipes import Recipe


def make_optimizer(model: Any, recipe: Recipe) -> torch.optim.AdamW:
    """Freeze what the recipe freezes. Each group's `peak` is its highest learning rate."""
    layers = _layers(model)
    if recipe.frozen is not None:
        getattr(model.base_model, "embeddings", model.get_input_embeddings()).requires_grad_(False)
        for layer in layers[: int(len(layers) * recipe.frozen)]:
            layer.requires_grad_(False)
    depths = {
        parameter: depth
        for depth, layer in enumerate(reversed(layers))
        for parameter in layer.parameters()
    }
    groups: dict[float, list[nn.Parameter]] = {}
    for parameter in model.parameters():
        if parameter.requires_grad:
            peak = recipe.learning_rate * recipe.layer_decay ** depths.get(parameter, 0)
            groups.setdefault(peak, []).append(parameter)
    return torch.optim.AdamW(
        [{"params": parameters, "peak": peak} for peak, parameters in groups.items()],
        eps=1e-8,
        fused=True if recipe.padded_to is None else None,
    )


def set_learning_rate(optimizer: torch.optim.AdamW, recipe: Recipe, step: int, steps: int) -> None:
    """Up in a line through the warm-up, then down in a line. Steps count from 0."""
    warmup = int(recipe.warmup * steps)
    share = (step + 1) / warmup if step < warmup else (steps - step) / (steps - warmup)
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * share


def _layers(model: Any) -> list[nn.Module]:
    """The stack of layers, whatever an architecture calls it. None where they share weights."""
    depth = getattr(model.config, "num_hidden_layers", None)
    stacks = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    return next((list(stack) for stack in stacks if len(stack) == depth), [])
