"""vcray's own small network, which `make network` trains. It needs no torch and no download."""

import os
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
from numpy.typing import NDArray

from vcray.complexity.arrays import Floats, Uint8s

SIDE, GRID = 224, 14
WIDTH = 48
"""How many features each cell of the map has."""


class SmallNetwork:
    """It starts no thread, so threads may share it and a forked process may go on using it."""

    def __init__(self, model: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads this as it loads.
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # In case the program had loaded it already.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __call__(self, rgb: Uint8s) -> Floats:
        """An image's features, by row and column of a square grid that covers it."""
        features: Floats = self._session.run(None, {"rgb": squeezed(rgb)[None]})[0][0]
        return features


def feature_map(rgb: Uint8s) -> Floats:
    """What the network that ships in the package makes of an image of any size."""
    return _shipped()(rgb)


def squeezed(rgb: NDArray[Any]) -> NDArray[Any]:
    """The network's input. It is squeezed rather than cropped, as people rate all of a picture.

    OpenCV averages quickly only by whole factors, so the one step between them interpolates.
    """
    while max(rgb.shape[:2]) > 4 * SIDE:
        fy, fx = (0.5 if side > 2 * SIDE else 1 for side in rgb.shape[:2])
        rgb = cv2.resize(rgb, None, fx=fx, fy=fy, interpolation=cv2.INTER_AREA)
    double = cv2.resize(rgb, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(double, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


@cache
def _shipped() -> SmallNetwork:
    return SmallNetwork((files(__package__) / "small.onnx").read_bytes())
