"""The colour difference of section 4.3: CIEDE2000 (Luo, Cui and Rigg, 2001), from sRGB."""

from math import atan2, cos, degrees, exp, radians, sin, sqrt

import numpy as np

from vcray.complexity.arrays import Doubles, Uint8s
from vcray.complexity.jit.compiler import inner, kernel

# The sRGB primaries and the D65 white, to the digits that the paper's colormath uses.
_TO_XYZ = np.array(
    [
        [0.412424, 0.357579, 0.180464],
        [0.212656, 0.715158, 0.0721856],
        [0.0193324, 0.119193, 0.950444],
    ]
)
_WHITE = np.array([0.95047, 1.0, 1.08883])


def srgb_to_lab(rgb: Uint8s) -> Doubles:
    """CIELAB for each row of R, G, B."""
    stored = rgb / 255
    linear = np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    xyz = (linear[:, None, :] * _TO_XYZ).sum(axis=2) / _WHITE
    x, y, z = np.where(xyz > 216 / 24389, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=1)


@inner
def _vividness(chroma: float) -> float:
    return sqrt(chroma**7 / (chroma**7 + 25.0**7))


@inner
def lightness_term(first: Doubles, second: Doubles) -> float:
    """The part of the difference that lightness makes. The whole is never smaller than its size."""
    from_middle = ((first[0] + second[0]) / 2 - 50) ** 2
    return float((second[0] - first[0]) / (1 + 0.015 * from_middle / sqrt(20 + from_middle)))


@kernel
def ciede2000(first: Doubles, second: Doubles) -> float:
    """The difference between two CIELAB colours."""
    (_, a1, b1), (_, a2, b2) = first, second
    stretch = 1.5 - _vividness((sqrt(a1 * a1 + b1 * b1) + sqrt(a2 * a2 + b2 * b2)) / 2) / 2
    a1, a2 = a1 * stretch, a2 * stretch
    chroma1, chroma2 = sqrt(a1 * a1 + b1 * b1), sqrt(a2 * a2 + b2 * b2)
    hue1, hue2 = degrees(atan2(b1, a1)) % 360, degrees(atan2(b2, a2)) % 360

    # The short way round the hue circle. A grey has no hue, but then its chroma cancels the term.
    turn = hue2 - hue1
    if abs(turn) > 180:
        turn -= 360 if turn > 0 else -360
    chroma, hue = (chroma1 + chroma2) / 2, (hue1 + turn / 2) % 360

    hue_weight = (
        1
        - 0.17 * cos(radians(hue - 30))
        + 0.24 * cos(radians(2 * hue))
        + 0.32 * cos(radians(3 * hue + 6))
        - 0.20 * cos(radians(4 * hue - 63))
    )
    by_lightness = lightness_term(first, second)
    by_chroma = (chroma2 - chroma1) / (1 + 0.045 * chroma)
    by_hue = (
        2 * sqrt(chroma1 * chroma2) * sin(radians(turn / 2)) / (1 + 0.015 * chroma * hue_weight)
    )
    rotation = -2 * _vividness(chroma) * sin(radians(60 * exp(-(((hue - 275) / 25) ** 2))))
    return sqrt(by_lightness**2 + by_chroma**2 + by_hue**2 + rotation * by_chroma * by_hue)
