"""Images as torch's networks take them."""

import os

import torch

from vcray.complexity.arrays import Uint8s

_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet's colours.

# OpenMP's threads do not survive a fork, and a child that used them would wait for ever.
os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def standardized(images: Uint8s, device: torch.device) -> torch.Tensor:
    """By image, channel, row and column, in ImageNet's units."""
    mean, spread = 255 * torch.tensor([_MEAN, _SPREAD], device=device)
    colors: torch.Tensor = (torch.from_numpy(images).to(device) - mean) / spread
    return colors.permute(0, 3, 1, 2)
