"""The paper's own segmenter, for those who need its exact counts."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from vcray.complexity.arrays import Uint8s
from vcray.complexity.segmentation import Segmentation
from vcray.complexity.settings import ScoreSettings
from vcray.errors import VcrayError


def segment(rgb: Uint8s, settings: ScoreSettings) -> Segmentation:
    """Segment an array of height by width by 3."""
    try:
        import _pymeanshift
    except ImportError as error:
        raise VcrayError(
            "pymeanshift is not installed here. It has an environment of its own:\n"
            "run `make reference` in vcray's checkout, then use .venv-reference/bin/vcray."
        ) from error

    radii = settings.spatial_radius, settings.range_radius
    # It crashes if the whole image is smaller than one region.
    min_density = min(settings.min_density, rgb.shape[0] * rgb.shape[1])
    picture, labels, _count = call_on_known_stack(
        _pymeanshift.segment, (rgb, *radii, min_density, _pymeanshift.SPEEDUP_HIGH)
    )
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    return Segmentation(labels, sizes, picture.reshape(-1, 3)[firsts])


class _Filler(ctypes.Structure):
    _fields_ = (("words", ctypes.c_uint32 * 4096),)


def call_on_known_stack(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Call a C function whose frame holds tiny positive floats.

    pymeanshift reads one threshold from its stack without setting it, so its counts depend on what
    ran before. In a plain script it finds half a pointer there, which is a tiny positive float, and
    the published counts come from that. A struct passed by value is copied onto the stack: four
    of them fill it, and one puts the real call in the middle of that.
    """
    filler = _Filler((0x7F00,) * 4096)
    ctypes.pythonapi.Py_IsInitialized(filler, filler, filler, filler)
    objects = (ctypes.py_object,) * 2
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *objects, _Filler)
    return prototype(("PyObject_CallObject", ctypes.pythonapi))(function, arguments, filler)
