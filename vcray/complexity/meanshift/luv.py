"""RGB to L*u*v* and back, as mean-shift segmentation defines it: with no gamma decoding."""

import numpy as np

from vcray.complexity.arrays import Doubles, Floats, Uint8s
from vcray.complexity.jit.compiler import inner, kernel
from vcray.complexity.meanshift.canvas import Canvas

# Above this lightness, a squared difference in lightness counts this many times.
BRIGHT, BRIGHT_WEIGHT = 80, 4

_TO_XYZ = np.array([[0.4125, 0.3576, 0.1804], [0.2125, 0.7154, 0.0721], [0.0193, 0.1192, 0.9502]])
_BYTES_TO_XYZ = (_TO_XYZ / 255).astype(np.float32)
_TO_RGB = np.linalg.inv(_TO_XYZ)
_WHITE_U, _WHITE_V = 0.19784977571475, 0.46834507665248
_DARK_Y, _DARK_SLOPE = 0.008856, 903.3  # Below this luminance, lightness is a straight line.

f32 = np.float32
Color = tuple[f32, f32, f32]


@inner
def _cube_root(y: np.float32) -> np.float32:
    """Good to float32 for 0.008 < y <= 1. A call to libm would keep the loop from vectorising."""
    root = f32(0.16) + f32(0.87) * np.sqrt(y)
    for _ in range(2):  # Halley's method.
        cube = root * root * root
        root *= (cube + y + y) / (cube + cube + y)
    return f32(root)


@inner
def _convert_row(rgb: Uint8s, out_l: Floats, out_u: Floats, out_v: Floats) -> None:
    m = _BYTES_TO_XYZ
    for i in range(len(out_l)):
        r, g, b = f32(rgb[3 * i]), f32(rgb[3 * i + 1]), f32(rgb[3 * i + 2])
        x = m[0, 0] * r + m[0, 1] * g + m[0, 2] * b
        y = m[1, 0] * r + m[1, 1] * g + m[1, 2] * b
        z = m[2, 0] * r + m[2, 1] * g + m[2, 2] * b
        light = f32(_DARK_SLOPE) * y if y < f32(_DARK_Y) else f32(116) * _cube_root(y) - f32(16)
        scale = f32(1) / max(x + f32(15) * y + f32(3) * z, f32(1e-9))
        out_l[i] = light
        out_u[i] = f32(13) * light * (f32(4) * x * scale - f32(_WHITE_U))
        out_v[i] = f32(13) * light * (f32(9) * y * scale - f32(_WHITE_V))


@kernel
def rgb_to_luv(rows: Uint8s, planes: Floats, canvas: Canvas) -> None:
    """Write rows of RGB bytes into the three planes of a canvas."""
    for y in range(canvas.height):
        left = canvas.start + y * canvas.stride
        at = slice(left, left + canvas.width)
        _convert_row(rows[y], planes[0][at], planes[1][at], planes[2][at])


def luv_to_rgb(luv: Doubles) -> Uint8s:
    """The nearest 8-bit RGB for each row of L, u, v."""
    light = np.maximum(luv[:, 0], 1e-9)
    y = np.where(light < 8, light / _DARK_SLOPE, ((light + 16) / 116) ** 3)
    u = luv[:, 1] / (13 * light) + _WHITE_U
    v = luv[:, 2] / (13 * light) + _WHITE_V
    xyz = np.stack([9 * u * y / (4 * v), y, (12 - 3 * u - 20 * v) * y / (4 * v)], axis=1)
    rgb = np.rint(255 * (xyz[:, None, :] * _TO_RGB).sum(axis=2))
    return np.asarray(rgb.clip(0, 255), dtype=np.uint8)


@inner
def are_alike(a: Color, b: Color, reach: float) -> np.bool_:
    """Whether either colour has the other within `reach`."""
    weight = f32(BRIGHT_WEIGHT) if min(a[0], b[0]) > f32(BRIGHT) else f32(1)
    return squared_distance(a, b, weight) < f32(reach * reach)


@inner
def squared_distance(a: Color, b: Color, lightness_weight: np.float32) -> np.float32:
    """The squared distance between two colours."""
    dl, du, dv = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    return lightness_weight * dl * dl + du * du + dv * dv
