"""Feature congestion (Rosenholtz, Li and Nakano 2007): how much colour, contrast and orientation
vary around each pixel, at three scales. The constants are those of visual-clutter 1.0.7.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vcray.complexity.arrays import Doubles, Floats
from vcray.complexity.colors import rosenholtz_lab
from vcray.complexity.metric import MapScale, Metric
from vcray.complexity.pixels import Pixels

Plane = NDArray[Any]

_SCALES = 3
_COLOR_UNIT, _CONTRAST_UNIT, _ORIENTATION_UNIT = 0.2088, 0.0660, 0.0269
# Variances that the eye cannot tell from none.
_COLOR_NOISE, _ORIENTATION_NOISE = (0.0007**2, 0.1**2, 0.05**2), (0.001, 0.001)
_FAINTEST_ENERGY = 1.0


def _gaussian(sigma: float, reach: int, center: float = 0) -> Doubles:
    weights = np.exp(-0.5 * ((np.arange(-reach, reach + 1) - center) / sigma) ** 2)
    return np.asarray(weights / weights.sum())


_CENTER, _SURROUND = _gaussian(0.71, 3), _gaussian(1.14, 3)
_NEAR, _FAR = _gaussian(3, 6), _gaussian(14, 28)
# Doubling an image, blurring it twice and halving it again comes to this one filter.
_ENERGY_POOL = 2 * np.convolve(_gaussian(1.75, 4), _gaussian(1.75, 4))[::2]
_ENLARGING = np.array([0.05, 0.25, 0.4, 0.25, 0.05])


def congestion_map(pixels: Pixels) -> Floats:
    """The score is its mean. A blank image has 1.25, and most photographs from 2 to 7."""
    pyramid: list[Sequence[Plane]] = [rosenholtz_lab(pixels.rgb)]
    while len(pyramid) < _SCALES:
        pyramid.append([2 * cv2.pyrDown(channel) for channel in pyramid[-1]])
    return np.asarray(
        _over_scales([_color(lab) for lab in pyramid]) / _COLOR_UNIT
        + _over_scales([_contrast(lab[0]) for lab in pyramid]) / _CONTRAST_UNIT
        + _over_scales([_orientation(lab[0]) for lab in pyramid]) / _ORIENTATION_UNIT
    )


def _color(lab: Sequence[Plane]) -> Plane:
    """The size of the ellipsoid that holds the nearby colours."""
    # In float32, rounding would outweigh the noise of L*, and a white page would look congested.
    exact = [channel.astype(np.float64) for channel in lab]
    ll, la, lb, aa, ab, bb = _covariances(exact, _NEAR, _COLOR_NOISE)
    volume = ll * (aa * bb - ab * ab) - la * (la * bb - 2 * ab * lb) - aa * lb * lb
    return np.asarray(np.abs(volume, dtype=np.float32) ** (1 / 6))


def _contrast(lightness: Plane) -> Plane:
    """The spread of the nearby responses of a centre-surround filter."""
    response = cv2.absdiff(_filtered(lightness, _CENTER), _filtered(lightness, _SURROUND))
    (variance,) = _covariances([response], _NEAR, [0])
    return np.asarray(np.sqrt(np.abs(variance)))


def _orientation(lightness: Plane) -> Plane:
    """The size of the ellipse that holds the nearby orientations, as (cos 2θ, sin 2θ)."""
    along, across, diagonal = _bar_filters()
    flat, upright, rising, falling = (
        np.square(response)
        for response in (
            cv2.sepFilter2D(lightness, -1, along, across),
            cv2.sepFilter2D(lightness, -1, across, along),
            cv2.filter2D(lightness, -1, diagonal),
            cv2.filter2D(lightness, -1, np.fliplr(diagonal)),
        )
    )
    total = _filtered(flat + upright + rising + falling, _ENERGY_POOL) + _FAINTEST_ENERGY
    angle = [_filtered(one, _ENERGY_POOL) / total for one in (flat - upright, rising - falling)]
    cc, cs, ss = _covariances(angle, _FAR, _ORIENTATION_NOISE)
    return np.asarray(np.sqrt(np.sqrt(cc * ss - cs * cs)))


@cache
def _bar_filters() -> tuple[Doubles, Doubles, Doubles]:
    """Three Gaussians side by side: their profiles along and across the bar, and all at 45°."""
    from skimage.transform import rotate

    lobes = {center: _gaussian(2, 6, center) for center in (-2, 0, 2)}
    turned = {}
    for center, across in lobes.items():
        lobe = np.outer(across, lobes[0])
        lobe = rotate(lobe, 45, order=3, cval=lobe.min())  # type: ignore[no-untyped-call]
        turned[center] = lobe / lobe.sum()
    return lobes[0], 2 * lobes[0] - lobes[-2] - lobes[2], 2 * turned[0] - turned[-2] - turned[2]


def _covariances(planes: Sequence[Plane], window: Doubles, noise: Sequence[float]) -> list[Plane]:
    """The upper triangle of the covariance matrix around each pixel, row by row.

    Only the part of the window that lies inside the image counts.
    """

    def total(plane: Plane) -> Plane:
        return _filtered(plane, window, cv2.BORDER_CONSTANT)

    inside = total(np.ones_like(planes[0]))
    means = [total(plane) / inside for plane in planes]
    entries = []
    for row, column in combinations_with_replacement(range(len(planes)), 2):
        entry = total(planes[row] * planes[column])
        entry /= inside
        entry -= means[row] * means[column]
        if row == column:
            entry += noise[row]
        entries.append(entry)
    return entries


def _over_scales(maps: list[Plane]) -> Floats:
    """The largest value of any scale, at the finest. Each enlargement weighs a scale a quarter."""
    finest, *coarser = maps
    height, width = finest.shape
    for steps, plane in enumerate(coarser, 1):
        for _ in range(steps):
            spaced = np.zeros((2 * plane.shape[0], 2 * plane.shape[1]), np.float32)
            spaced[::2, ::2] = plane
            plane = _filtered(spaced, _ENLARGING)
        np.maximum(finest, plane[:height, :width], out=finest)
    return finest


def _filtered(plane: Plane, taps: Doubles, border: int = cv2.BORDER_REFLECT_101) -> Plane:
    return cv2.sepFilter2D(plane, -1, taps, taps, borderType=border)


METRIC = Metric(congestion_map, has_map=True, scale=MapScale(1.25, 15, {"5": 5, "10": 10}))
