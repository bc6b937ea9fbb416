"""What a network makes of the whole image, for a linear head: vcray's small one, or DINOv2."""

import math
from typing import TYPE_CHECKING

from vcray.complexity.arrays import Floats, Uint8s
from vcray.complexity.learned import small
from vcray.complexity.learned.hub import checkpoint_of
from vcray.complexity.metric import Embed, Features, MapScale, Metric, Network
from vcray.complexity.pixels import Pixels

if TYPE_CHECKING:
    import torch

MODEL, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SIDE = 224


def feature_map(pixels: Pixels) -> Floats:
    """The small network scales the image itself."""
    return small.feature_map(pixels.within(0))


def squeezed(pixels: Pixels) -> Uint8s:
    """Squeezed into a square rather than cropped, since people rate all of a picture."""
    return pixels.resized(SIDE, SIDE)


def fetch() -> bytes:
    """DINOv2's weights."""
    return checkpoint_of(MODEL, REVISION).read_bytes()


def _load(weights: bytes, device: "torch.device", dtype: "torch.dtype") -> Embed:
    from vcray.complexity.learned.dinov2 import Dinov2

    return Dinov2(weights, SIDE, device, dtype)


_NAMES = [f"layer_{n}_{part}" for n in range(1, 13) for part in ("mean", "spread", "class_token")]
# The map is in logits, but its legend gives the score of an image that is like that all over.
_SCALE = MapScale(-2.25, 4.25, {f"{p}": math.log(p / (1 - p)) for p in (0.3, 0.5, 0.7, 0.9)})
NETWORKS = {
    "small": Metric(feature_map, Features(("channels",), small.WIDTH), has_map=True, scale=_SCALE),
    "dinov2": Metric(squeezed, Features(tuple(_NAMES), 384), Network("perceived", fetch, _load)),
}
METRIC = NETWORKS["small"]
