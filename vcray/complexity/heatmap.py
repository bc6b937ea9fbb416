"""A metric's map in colour, over its image."""

import numpy as np
from PIL import Image, ImageFilter

from vcray.complexity.arrays import Floats
from vcray.complexity.metric import MapScale

COLORS = ("#eef4f8", "#c9e3ee", "#fbeea0", "#fbab4b", "#e8503a", "#a31462", "#45106e")
"""At equal steps from the low end of a scale to the high end."""

_STOPS = np.array([list(bytes.fromhex(color[1:])) for color in COLORS])
_SHADES = np.stack(
    [np.interp(np.linspace(0, 1, 256), np.linspace(0, 1, len(COLORS)), c) for c in _STOPS.T], -1
).astype(np.float32)
_DETAIL, _TONE, _BLUR = 0.65, 0.22, 8


def heatmap(image: Image.Image, values: Floats, scale: MapScale) -> Image.Image:
    """The map's colours, with the image's detail showing through.

    Broad light and dark are toned down, so that a night sky does not look busier than paper.
    """
    smooth = Image.fromarray(values.astype(np.float32)).resize(image.size, Image.Resampling.BICUBIC)
    places = np.clip(scale.place(np.asarray(smooth)), 0, 1)
    grey = image.convert("L")
    fine, broad = (
        np.asarray(g, np.float32) for g in (grey, grey.filter(ImageFilter.BoxBlur(_BLUR)))
    )
    relief = _DETAIL * (fine - broad) + _TONE * (broad - 180)
    pixels = _SHADES[np.rint(255 * places).astype(np.uint8)] + relief[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def color_bar(width: int, height: int) -> Image.Image:
    """The scale's colours, from left to right."""
    return Image.fromarray(_SHADES[None].astype(np.uint8)).resize((width, height))
