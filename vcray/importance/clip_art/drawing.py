"""A scene, drawn from its clip art."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageOps

from vcray.importance.clip_art.objects import CATEGORIES
from vcray.importance.clip_art.pieces import BACKGROUND, CANVAS, PIECES
from vcray.importance.clip_art.scenes import ClipArt

Art = Callable[[str], Image.Image | None]
"""The RGBA picture in a file of clip art, or None if there is no such file."""


def draw(scene: ClipArt, art: Art) -> Image.Image | None:
    """One scene: the sky first, and then from far to near. None if a piece is missing."""
    if not (background := art(BACKGROUND)):
        return None
    canvas = background.convert("RGB").resize(CANVAS)
    for n in np.lexsort((scene.category, -scene.depth, scene.category != CATEGORIES.index("sky"))):
        if not (piece := art(PIECES[scene.piece[n]].png)):
            return None
        piece = piece.resize((round(scene.width[n]), round(scene.height[n])))
        piece = ImageOps.mirror(piece) if scene.flip[n] else piece
        corner = round(scene.x[n] - piece.width / 2), round(scene.y[n] - piece.height / 2)
        canvas.paste(piece, corner, piece)
    return canvas
