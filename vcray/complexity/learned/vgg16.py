"""VGG16 up to its fourth pooling layer, where Saraee, Jalal and Betke (2020) measure complexity.

Torch is imported only when the network is fetched or loaded.
"""

from typing import TYPE_CHECKING

from vcray.complexity.arrays import Floats, Uint8s
from vcray.complexity.learned.hub import checkpoint_of
from vcray.complexity.metric import Embed, Network

if TYPE_CHECKING:
    import torch

MODEL, REVISION = "timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"
CHANNELS, SMALLEST_SIDE = 512, 16

# The convolutions before each pooling, by their places in the checkpoint.
_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21))


def _names(layer: int) -> tuple[str, str]:
    return f"features.{layer}.weight", f"features.{layer}.bias"


def _fetch() -> bytes:
    """Only these layers, which are 31 MB of the checkpoint's 553."""
    from safetensors import safe_open
    from safetensors.numpy import save

    names = [name for block in _BLOCKS for layer in block for name in _names(layer)]
    with safe_open(checkpoint_of(MODEL, REVISION), "numpy") as checkpoint:
        return save({name: checkpoint.get_tensor(name) for name in names})


def _load(checkpoint: bytes, device: "torch.device", dtype: "torch.dtype") -> Embed:
    import torch
    from safetensors.torch import load
    from torch.nn import functional

    from vcray.complexity.learned.tensors import standardized

    weights = {name: tensor.to(device, dtype) for name, tensor in load(checkpoint).items()}

    @torch.inference_mode()
    def mean_activations(images: Uint8s) -> Floats:
        maps = standardized(images, device).to(dtype)
        for block in _BLOCKS:
            for kernels, biases in map(_names, block):
                maps = functional.conv2d(maps, weights[kernels], weights[biases], padding=1).relu_()
            maps = functional.max_pool2d(maps, 2)
        return maps.float().mean(dim=(2, 3)).cpu().numpy()

    return mean_activations


VGG16 = Network("perceived", _fetch, _load)
"""It gives the mean activation of each channel, for images of any size."""
