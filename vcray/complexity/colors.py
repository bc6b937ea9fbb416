"""The colour spaces that several metrics measure in."""

import cv2
import numpy as np

from vcray.complexity.arrays import Floats, Uint8s

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS < 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_WHITE = np.array([[95.047], [100.0], [108.833]])


def grey_levels(rgb: Uint8s) -> tuple[float, float]:
    """The mean and the standard deviation of the grey image (ITU-R BT.601), from 0 to 1."""
    mean, spread = cv2.meanStdDev(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    return mean.item() / 255, spread.item() / 255


def rosenholtz_lab(rgb: Uint8s) -> tuple[Floats, Floats, Floats]:
    """L*, a* and b*, as the clutter measures of Rosenholtz, Li and Nakano (2007) compute them.

    They set XYZ from 0 to 1 against a white of 100, so L* ends at 9 and is nearly linear in light.
    Their constants were chosen on that scale, and every published value rests on it.
    """
    linear = cv2.LUT(rgb, _LINEAR.astype(np.float32))
    x, y, z = (
        _cube_root(np.asarray(one)) for one in cv2.split(cv2.transform(linear, _XYZ / _WHITE))
    )
    return 116 * y, 500 * (x - y), 200 * (y - z)


def _cube_root(share: Floats) -> Floats:
    """CIE's function, less its value at 0, which would cost float32 its last digits."""
    root = 7.787 * share
    is_bright = share >= 0.008856
    root[is_bright] = np.cbrt(share[is_bright]) - 16 / 116
    return root
