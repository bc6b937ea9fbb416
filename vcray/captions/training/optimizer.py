"""Which weights learn, from where, and how fast at each step."""

from typing import Any

import torch
from torch import nn

from vcray.captions.recipes import Recipe


def make_optimizer(model: Any, recipe: Recipe) -> torch.optim.AdamW:
    """For the weights that are not frozen."""
    head = set(_head(model).parameters())
    body = [p for p in model.parameters() if p.requires_grad and p not in head]
    groups = [
        {"params": body, "lr_factor": 1},
        {"params": _head(model).parameters(), "lr_factor": recipe.head_lr_factor},
    ]
    return torch.optim.AdamW(groups, eps=1e-8, fused=recipe.padded_to is None or None)


def freeze(model: Any, recipe: Recipe) -> list[nn.Module]:
    """Stop the embeddings and the lower layers from learning, or nothing. The value is those."""
    if recipe.frozen is None:
        return []
    layers = _layers(model)
    embeddings = getattr(model.base_model, "embeddings", model.get_input_embeddings())
    frozen = [embeddings, *layers[: int(len(layers) * recipe.frozen)]]
    return [module.requires_grad_(False) for module in frozen]


def make_head_neutral(model: Any, mean: float) -> None:
    """Have the one output be `mean` for every caption."""
    head = _head(model)
    nn.init.zeros_(head.weight)
    if head.bias is not None:
        nn.init.constant_(head.bias, torch.tensor(mean).logit(eps=0.01).item())


def set_learning_rate(optimizer: torch.optim.AdamW, recipe: Recipe, step: int, steps: int) -> None:
    """Up in a line through the warm-up, then down in a line. Steps count from 0."""
    warmup = int(recipe.warmup * steps)
    share = (step + 1) / warmup if step < warmup else (steps - step) / (steps - warmup)
    for group in optimizer.param_groups:
        group["lr"] = recipe.learning_rate * share * group["lr_factor"]


def _head(model: Any) -> nn.Linear:
    *_, head = (m for m in model.modules() if isinstance(m, nn.Linear) and m.out_features == 1)
    return head


def _layers(model: Any) -> list[nn.Module]:
    """The stack of layers, whatever an architecture calls it. None where they share weights."""
    depth = getattr(model.config, "num_hidden_layers", None)
    stacks = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    return next((list(stack) for stack in stacks if len(stack) == depth), [])
