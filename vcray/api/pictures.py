"""The forms in which a program may hand over an image."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO, Protocol, cast

import numpy as np
from PIL import Image

from vcray.complexity.arrays import Uint8s
from vcray.complexity.pixels import Picture
from vcray.complexity.settings import Profiles
from vcray.datasets.images.decoding import decode
from vcray.datasets.images.decoding.samples import image_of, to_8_bits
from vcray.datasets.images.decoding.viewing import Stored, as_shown
from vcray.datasets.images.reading import read_image
from vcray.errors import ImageError, UsageError
from vcray.storage.stores import PathLike, locate


class Tensor(Protocol):
    """Of torch, JAX or TensorFlow."""

    def __array__(self) -> Any: ...


ImageLike = PathLike | bytes | BinaryIO | Image.Image | Uint8s | Tensor | Mapping[str, Any]


def picture_of(image: ImageLike, profiles: Profiles = "convert") -> Picture:
    """Any form of an image, as a viewer shows it."""
    if isinstance(image, Mapping) and (image.get("bytes") is not None or image.get("path")):
        image = image["path"] if image.get("bytes") is None else image["bytes"]  # Hugging Face's.
    if isinstance(image, str | os.PathLike):
        return decode(read_image(locate(image)), profiles)
    if isinstance(image, bytes | bytearray | memoryview):
        return decode(bytes(image), profiles)
    if isinstance(image, Image.Image):
        return as_shown(Stored.of(image), profiles)
    if hasattr(image, "__array__"):
        return _of_array(image if isinstance(image, np.ndarray) else _of_tensor(image))
    if hasattr(image, "read"):
        return decode(image.read(), profiles)
    raise UsageError(
        "An image is a path, a file's bytes, a PIL image, an array, a tensor, or a dict with "
        f"`bytes` or `path`; this is a {type(image).__name__}."
    )


def one_or_several(images: Any) -> Iterable[ImageLike]:
    """For a call that takes either. Many forms of one image can be iterated too."""
    is_one = isinstance(images, str | bytes | bytearray | memoryview | Mapping) or (
        not isinstance(images, Iterable) or hasattr(images, "read") or hasattr(images, "dtype")
    )
    is_column = getattr(images, "ndim", 0) == 1
    return [images] if is_one and not is_column else cast(Iterable[ImageLike], images)


def _of_array(array: Uint8s) -> Picture:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in {(), (1,), (3,), (4,)}:
        raise UsageError(
            "An image array is uint8, of height by width by 3 (or grey, or RGBA); "
            f"this is {array.dtype} of shape {array.shape}."
        )
    if not array.size:
        raise ImageError("empty", "the image has no pixels")
    return array if array.shape[2:] == (3,) else as_shown(Stored(image_of(array)), "ignore")


def _of_tensor(tensor: Any) -> Uint8s:
    """With its channels first or last, from 0 to 255 or in floats from 0 to 1."""
    if hasattr(tensor, "detach"):  # torch's may be on a GPU, or of a type that NumPy lacks.
        tensor = tensor.detach().cpu()
        tensor = tensor.float() if tensor.is_floating_point() else tensor
    values = np.asarray(tensor)
    if values.ndim == 4 and len(values) == 1:
        values = values[0]
    if values.ndim == 3 and len(values) in {1, 3, 4}:
        values = np.moveaxis(values, 0, -1)
    if values.ndim > 3 or not values.size:
        raise UsageError(f"A tensor should hold one image; this is of shape {values.shape}.")
    try:
        return np.ascontiguousarray(to_8_bits(values, 1 if values.dtype == bool else 8))
    except ImageError:
        raise UsageError(
            "An image tensor runs from 0 to 255, or in floats from 0 to 1; this one from "
            f"{values.min():.3g} to {values.max():.3g}. Score it before it is normalised."
        ) from None
