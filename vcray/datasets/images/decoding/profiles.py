"""From the colours of an ICC profile to sRGB, as Little CMS converts them."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from vcray.complexity.arrays import Doubles, Uint8s
from vcray.complexity.pixels import Picture, as_image

Conversion = Callable[[Picture], Picture]

_LEVELS = np.arange(0, 256, 15, dtype=np.uint8)
_COLORS = np.stack(np.meshgrid(_LEVELS, _LEVELS, _LEVELS), axis=-1).reshape(len(_LEVELS), -1, 3)
_SRGB_WHITE, _SRGB_PRIMARIES = (0.3127, 0.329, 1), (0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1)
_FULL, _PIXELS_IN_CACHE = 65535, 1 << 15


@lru_cache(maxsize=64)
def to_srgb(profile: bytes, mode: str) -> Conversion | None:
    """None if the profile is broken, is for another mode, or is sRGB under one of its names."""
    try:
        screen = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), screen, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    exact = partial(_apply, transform)
    if mode == "CMYK":
        return exact
    probe = Image.fromarray(_COLORS).convert(mode)
    expected = np.asarray(exact(probe), int)
    if abs(expected - np.asarray(probe.convert("RGB"))).max() <= 1:
        return None
    quick = _CurvesAndMatrix.of(profile) if mode == "RGB" else None
    if quick and abs(expected - quick(probe)).max() <= 2:
        return quick
    return exact


def _apply(transform: ImageCms.ImageCmsTransform, picture: Picture) -> Picture:
    image, mode = as_image(picture), transform.input_mode
    return transform.apply(image if image.mode == mode else image.convert(mode))


@dataclass(frozen=True)
class _CurvesAndMatrix:
    """All that a camera's or a screen's profile holds. OpenCV applies them several times faster."""

    to_linear: NDArray[np.uint16]
    matrix: Doubles

    @classmethod
    def of(cls, profile: bytes) -> "_CurvesAndMatrix | None":
        """From the light that each channel gives by itself, at each of its levels."""
        from imagecodecs import CmsError, cms_profile, cms_transform

        linear = cms_profile("rgb", whitepoint=_SRGB_WHITE, primaries=_SRGB_PRIMARIES, gamma=1.0)
        ramps = np.arange(256, dtype=np.float32)[:, None, None] / 255 * np.eye(3, dtype=np.float32)
        try:
            light = cms_transform(
                ramps, profile, linear, colorspace="rgb", outcolorspace="rgb", outdtype="f4"
            )
        except CmsError:
            return None
        curves = np.linalg.norm(light, axis=2)
        curves /= curves.max(axis=0).clip(1e-6)
        return cls(np.rint(curves * _FULL).astype(np.uint16)[:, None], light[-1].T.astype(float))

    def __call__(self, picture: Picture) -> Uint8s:
        import cv2

        stored = np.asarray(picture)
        shown, rows = np.empty_like(stored), _PIXELS_IN_CACHE // stored.shape[1] + 1
        for top in range(0, len(stored), rows):
            light: Any = cv2.transform(
                cv2.LUT(stored[top : top + rows], self.to_linear), self.matrix
            )
            _to_stored().take(light, out=shown[top : top + rows], mode="clip")
        return shown


@cache
def _to_stored() -> Uint8s:
    """For each amount of light, its value by sRGB's curve."""
    light = np.linspace(0, 1, _FULL + 1)
    values = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * values), np.uint8)
