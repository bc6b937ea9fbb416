"""Subband entropy (Rosenholtz, Li and Nakano 2007): what it would take to encode the image's
steerable pyramid. The constants are those of visual-clutter 1.0.7.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vcray.complexity.arrays import Floats
from vcray.complexity.colors import rosenholtz_lab
from vcray.complexity.metric import Metric
from vcray.complexity.pixels import Pixels

_SCALES, _ORIENTATIONS = 3, 4
_CHROMA_WEIGHT, _FAINTEST_CHROMA = 0.0625, 0.008
_FAINTEST_LIGHTNESS = 2e-5  # Equal pixels may be rounded apart. One level of 255 is far more.
_ROUNDING = 1e-5  # Of a channel's range. A subband that spans less holds only rounding errors.


def subband_entropy(pixels: Pixels) -> float:
    """In nats. A blank image has 0, and most photographs from 2.5 to 4."""
    lightness, *chroma = rosenholtz_lab(pixels.rgb)
    colored = [channel for channel in chroma if np.ptp(channel) >= _FAINTEST_CHROMA]
    total = _mean_entropy(lightness) if np.ptp(lightness) >= _FAINTEST_LIGHTNESS else 0
    total += _CHROMA_WEIGHT * sum(map(_mean_entropy, colored))
    return total / (1 + 2 * _CHROMA_WEIGHT)


def _mean_entropy(channel: Floats) -> float:
    rounding = _ROUNDING * float(np.ptp(channel))
    return float(np.mean([_entropy(subband, rounding) for subband in _subbands(channel)]))


def _entropy(subband: Floats, rounding: float) -> float:
    """Of a histogram with as many equal bins as the root of the number of values.

    The last bin begins at the highest value.
    """
    lowest, highest = float(subband.min()), float(subband.max())
    if highest - lowest <= rounding:
        return 0.0
    bins = math.ceil(math.sqrt(subband.size))
    places = subband - np.float32(lowest)
    places *= (bins - 1) / (highest - lowest)
    counts = cv2.calcHist([places.astype(np.uint16)], [0], None, [bins], [0, bins])
    shares = counts[counts > 0].astype(np.float64) / subband.size
    return float(-shares @ np.log(shares))


def _subbands(channel: Floats) -> Iterator[Floats]:
    """Subbands are real, so one complex transform gives two of them."""
    pairs = cv2.dft(channel - channel.flat[0], flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)
    spectrum = pairs.view(np.complex64)[..., 0]
    for weights in _pyramid(*channel.shape):
        spectrum = _low_frequencies(spectrum, *weights.shape)
        both = cv2.idft((spectrum * weights)[..., None].view(np.float32))
        for part in range(2 if np.iscomplexobj(weights) else 1):
            yield np.asarray(cv2.extractChannel(both, part))


def _low_frequencies(spectrum: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """The part of a spectrum that an image of this size can hold."""
    if spectrum.shape == (height, width):
        return spectrum
    rows, columns = (np.r_[: (size + 1) // 2, -(size // 2) : 0] for size in (height, width))
    return np.asarray(spectrum.take(rows, axis=0).take(columns, axis=1))


@lru_cache(maxsize=1)
def _pyramid(height: int, width: int) -> list[NDArray[Any]]:
    """Simoncelli and Freeman's (1995) filters: a high-pass, the oriented bands, and a low-pass.

    Each is as large as its subband. A complex one stands for two orientations.
    """
    down, right = (2 * np.fft.fftfreq(size).astype(np.float32) for size in (height, width))
    radius = np.maximum(np.sqrt(down[:, None] ** 2 + right**2), 1e-9)
    octave, sine, cosine = np.log2(radius), down[:, None] / radius, right / radius
    filters: list[NDArray[Any]] = [_rising(octave)]
    for scale in range(_SCALES):
        ring = _rising(-1 - octave - scale) * _rising(octave + scale + 1)
        angles = (math.pi * turn / _ORIENTATIONS for turn in range(_ORIENTATIONS))
        aligned = (cosine * math.cos(angle) + sine * math.sin(angle) for angle in angles)
        bands = [ring * one * one * one for one in aligned]
        filters += [1j * first - second for first, second in (bands[:2], bands[2:])]
        height, width = (height + 1) // 2, (width + 1) // 2
        octave, sine, cosine = (_low_frequencies(a, height, width) for a in (octave, sine, cosine))
    return [*filters, _rising(-1 - octave - _SCALES)]


def _rising(octave: Floats) -> Floats:
    """From 0 at octave -1 to 1 at octave 0. Its square and that of its mirror image sum to 1."""
    return np.asarray(np.sin(math.pi / 2 * np.clip(octave + 1, 0, 1)))


METRIC = Metric(subband_entropy)
