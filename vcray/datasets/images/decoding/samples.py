"""From an array of samples, of any depth, to an image of 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vcray.complexity.arrays import Uint8s
from vcray.errors import ImageError

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_ROUNDING = 1e-3


def to_8_bits(values: NDArray[Any], bits: int) -> Uint8s:
    """Whole numbers of so many bits, or floats from 0 to 1. Pillow's `convert` would clip them."""
    is_float = values.dtype.kind == "f"
    white = 1 if is_float else 2**bits - 1
    if not (values.min() >= -_ROUNDING and values.max() <= white + _ROUNDING):
        raise ImageError("no brightness scale", f"its values are not all from 0 to {white}")
    if is_float or bits < 8:
        return np.asarray(np.rint(values * np.float32(255 / white)), np.uint8)
    return np.asarray(values >> (bits - 8), np.uint8)


def image_of(samples: Uint8s, mode: str | None = None) -> Image.Image:
    """By row, column and channel. Without a mode, the number of channels decides."""
    height, width, channels = np.atleast_3d(samples).shape
    if not (mode := mode or _MODES.get(channels)):
        raise ImageError("unknown layout", f"{channels} channels are neither grey nor RGB")
    image = Image.frombytes(mode, (width, height), np.ascontiguousarray(samples).data)
    return image.convert("LA") if mode == "La" else image
