"""The student's last layer: each label is a weighted sum of many layers' activations.

It starts as a ridge regression, and keeps that penalty. So the pretrained layers have little to
change, and do not forget the photographs that they learnt from.
"""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from vcray.complexity.learned.small import WIDTH

_RIDGE = 0.3


class Readout(nn.Module):
    """For layers with so many channels: those as fine as the map, and those half as fine.

    Its weights are for channels in standard units.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, fine: list[int], coarse: list[int]) -> None:
        super().__init__()
        self._channels, self._fine = (channels := fine + coarse), len(fine)
        self.weight = nn.Parameter(torch.zeros(WIDTH, sum(channels)))
        self.bias = nn.Parameter(torch.zeros(WIDTH))
        self.register_buffer("centre", torch.zeros(sum(channels)))
        self.register_buffer("spread", torch.ones(sum(channels)))

    def forward(self, activations: list[Tensor]) -> Tensor:
        """By image, label, row and column."""
        weight = self.weight / self.spread
        bias = self.bias - weight @ self.centre
        first, *others = torch.split(weight[..., None, None], self._channels, 1)
        parts = [functional.conv2d(activations[0], first, bias)]
        parts += map(functional.conv2d, activations[1:], others, strict=True)
        fine = reduce(torch.add, parts[: self._fine])
        coarse = reduce(torch.add, parts[self._fine :])
        return fine + functional.interpolate(coarse, scale_factor=2, mode="bilinear")

    @torch.no_grad()
    def fit(self, means: Tensor, labels: Tensor) -> None:
        """To each image's mean activations."""
        self.centre.copy_(means.mean(0))
        self.spread.copy_(means.std(0) + 1e-4)
        standard = (means - self.centre) / self.spread
        covariance = standard.T @ standard / len(means)
        covariance.diagonal().add_(_RIDGE)
        self.weight.copy_(torch.linalg.solve(covariance, standard.T @ labels / len(means)).T)
        self.bias.copy_(labels.mean(0))

    def penalties(self) -> Tensor:
        """What the ridge regression adds to each label's squared error."""
        return _RIDGE * self.weight.square().sum(1)
