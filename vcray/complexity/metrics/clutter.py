"""Edges, corners, regions and colours at several scales, for a linear head. It needs no network.

Every image is first brought to the same area, so the score does not depend on any setting.
Roots and logarithms make the features about linear in what people report.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vcray.complexity import meanshift
from vcray.complexity.arrays import Doubles, Uint8s
from vcray.complexity.distinct import distinct_regions
from vcray.complexity.metric import Features, Metric
from vcray.complexity.pixels import Pixels
from vcray.complexity.settings import ScoreSettings

_FAINT, _STRONG_CORNER = 200, 9
# For the three smaller scales.
_SEGMENTING = [ScoreSettings(min_density=fewest) for fewest in (40, 12, 3)]


class _Texture(NamedTuple):
    edges: float
    edge_spread: float
    straightness: float
    slant: float
    corners: float
    corner_spread: float
    central_corners: float


class _Regions(NamedTuple):
    regions: float
    distinct_regions: float
    distinct_colors: float
    region_color_spread: float
    borders: float


class _Colors(NamedTuple):
    lightness: float
    saturation: float
    contrast: float
    color_variety: float


def clutter_features(pixels: Pixels) -> Doubles:
    """From four scales, of about 448, 224, 112 and 56 pixels a side."""
    stretch = np.clip(pixels.width / pixels.height, 1 / 8, 8) ** 0.5
    size = 32 * round(14 * stretch), 32 * round(14 / stretch)
    scales: list[Any] = [cv2.resize(pixels.within(640), size)]
    for _ in range(3):
        scales.append(_halved(scales[-1]))
    textures = [_texture(rgb) for rgb in scales]
    regions = list(map(_regions, scales[1:], _SEGMENTING, strict=True))
    means = (np.mean(group, axis=0) for group in (textures[:2], textures[2:], regions))
    return np.concatenate([*means, _colors(scales[-1])], dtype=np.float64)


def _texture(rgb: Uint8s) -> _Texture:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    dx, dy = (np.asarray(cv2.Sobel(grey, cv2.CV_32F, *axis), "f4") for axis in ((1, 0), (0, 1)))
    squares = dx * dx, dy * dy, dx * dy
    edges = np.sqrt(np.sqrt(squares[0] + squares[1]))
    # The structure tensor. Its two eigenvalues differ along a line, and are both large at a corner.
    xx, yy, xy = (np.asarray(cv2.blur(_halved(square), (3, 3)), "f4") for square in squares)
    total, difference = xx + yy, np.sqrt((xx - yy) ** 2 + 4 * xy**2)
    corners = np.sqrt(np.sqrt(np.maximum(total - difference, 0)))
    top, left = corners.shape[0] // 4, corners.shape[1] // 4
    return _Texture(
        edges=edges.mean(),
        edge_spread=edges.std(),
        straightness=(difference / (total + _FAINT)).mean(),
        slant=(2 * np.abs(xy) / (total + _FAINT)).mean(),
        corners=np.sqrt((corners > _STRONG_CORNER).mean()),
        corner_spread=corners.std(),
        central_corners=corners[top:-top, left:-left].mean(),
    )


def _regions(rgb: Uint8s, settings: ScoreSettings) -> _Regions:
    found = meanshift.segment(rgb, settings)
    distinct, very_distinct = (
        distinct_regions(found.sizes, found.colors, settings.size_threshold, apart).sum()
        for apart in (2.0, 8.0)
    )
    borders = sum(np.count_nonzero(np.diff(found.labels, axis=axis)) for axis in (0, 1))
    return _Regions(
        regions=np.sqrt(len(found.sizes)),
        distinct_regions=np.sqrt(distinct),
        distinct_colors=np.sqrt(very_distinct),
        region_color_spread=found.colors.std(axis=0).mean(),
        borders=np.sqrt(borders / found.labels.size),
    )


def _colors(rgb: Uint8s) -> _Colors:
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).reshape(-1, 3) - np.array([0.0, 128, 128])
    _, second, widest = np.log1p(np.linalg.eigvalsh(np.cov(lab.T)))
    return _Colors(
        lightness=lab[:, 0].mean(),
        saturation=np.sqrt(np.hypot(lab[:, 1], lab[:, 2])).mean(),
        contrast=widest,
        color_variety=second,
    )


def _halved(image: NDArray[Any]) -> NDArray[Any]:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


_NAMES = (
    *(f"{scale}_{name}" for scale in ("fine", "coarse") for name in _Texture._fields),
    *_Regions._fields,
    *_Colors._fields,
)
METRIC = Metric(clutter_features, Features(_NAMES))
