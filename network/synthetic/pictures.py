"""Variations on real images, drawings, and abstract shapes."""

import cv2
import numpy as np

from network.sources import Array, Sources
from network.synthetic.canvas import BLACK, WHITE, Box, Canvas, Chance


def cropped(chance: Chance, image: Array) -> Array:
    """All of an image, or a part with at least a twelfth of its area."""
    if chance.chance(0.3):
        return image
    side, stretch = chance.uniform(0.3, 1), chance.uniform(0.8, 1.25)
    box = Box(0, 0, *image.shape[1::-1]).part(
        chance, min(1, side * stretch), min(1, side / stretch)
    )
    return image[box.top : box.top + box.height, box.left : box.left + box.width]


def varied(chance: Chance, image: Array) -> Canvas:
    """Cropped, and now and then turned, recoloured, flattened or blurred."""
    image = cropped(chance, image)
    if chance.chance(0.15):
        image = np.rot90(image, int(chance.integers(4)))
    if chance.chance(0.15):
        image = image[..., chance.permutation(3)]
    if chance.chance(0.04):
        image = 255 - image
    image = np.ascontiguousarray(image)
    if chance.chance(0.06):  # As a poster or a cartoon.
        image = cv2.medianBlur(image, 7) // 64 * 85
    if chance.chance(0.04):
        image = cv2.GaussianBlur(image, (0, 0), chance.uniform(1, 5))
    return Canvas(image)


def reshaped(chance: Chance, drawing: Array) -> Canvas:
    """A drawing on its own paper: moved, scaled, turned, and now and then bent."""
    height, width = drawing.shape[:2]
    angle = chance.pick([0, 0, 0, 90, chance.uniform(-180, 180)])
    move = cv2.getRotationMatrix2D((width / 2, height / 2), angle, chance.uniform(0.55, 1.3))
    move[:, 2] = move[:, 2] + chance.normal(0, 0.04, 2) * (width, height)
    drawing = cv2.warpAffine(drawing, move, (width, height), borderValue=WHITE)
    if chance.chance(0.3):
        bend = cv2.resize(chance.normal(0, width / 25, (4, 4, 2)), (width, height), interpolation=2)
        places = (np.indices((width, height)).T + bend).astype(np.float32)
        drawing = cv2.remap(drawing, places[..., 0], places[..., 1], 1, borderValue=WHITE)
    if chance.chance(0.25):  # Half of it, beside its reflection.
        drawing[:, width - width // 2 :] = drawing[:, : width // 2][:, ::-1]
    return Canvas(drawing[..., chance.permutation(3)] if chance.chance(0.4) else drawing)


def outline(drawing: Array) -> Array:
    """The black lines of a drawing, without its colours and without its black areas."""
    ink = np.interp(drawing.max(axis=2), (30, 95), (255, 0)).astype(np.uint8)
    lines = cv2.subtract(ink, cv2.erode(ink, np.ones((5, 5), np.uint8)))
    return cv2.cvtColor(255 - lines, cv2.COLOR_GRAY2RGB)


def traced(chance: Chance, image: Array) -> Canvas:
    """Its edges, as a pen would draw them."""
    smooth = cv2.GaussianBlur(cv2.resize(image, (448, 448)), (0, 0), chance.uniform(0.7, 3))
    edges = cv2.Canny(smooth, low := chance.between(20, 90), 2.2 * low)
    edges = cv2.dilate(edges, np.ones((chance.between(1, 3),) * 2, np.uint8))
    return Canvas(cv2.cvtColor(255 - edges, cv2.COLOR_GRAY2RGB))


def cut_out(chance: Chance, image: Array) -> Array:
    """A rounded piece of an image, in RGBA, which passes for an object."""
    image = cropped(chance, image)
    hills = cv2.resize(chance.normal(0, 0.25, (5, 5)), (64, 64), interpolation=cv2.INTER_CUBIC)
    inside = 0.8 + hills - np.hypot(*(np.indices((64, 64)) / 32 - 1))
    alpha = np.clip(cv2.resize(inside.astype(np.float32), image.shape[1::-1]) * 9000, 0, 255)
    return np.dstack([image, alpha.astype(np.uint8)])


def thing(chance: Chance, sources: Sources) -> Canvas:
    """One object, or a few that overlap, on plain paper."""
    canvas = Canvas.blank(chance.between(400, 560), 400, chance.pick([WHITE, chance.paper()]))
    is_clip_art = chance.chance(0.7)
    for _ in range(chance.pick([1, 1, 2, 3, 5])):
        piece = chance.pick(sources.clip_art)
        piece = piece if is_clip_art else cut_out(chance, chance.pick(sources.photographs))
        side = chance.uniform(0.35, 1)
        canvas.fit(piece, canvas.box.inset(25, 25).part(chance, side, side))
    return canvas


def scene(chance: Chance, sources: Sources) -> Canvas:
    """Clip art, strewn over its landscape or over paper."""
    paper = Canvas.blank(500, 400, chance.paper())
    canvas = Canvas(sources.landscape) if chance.chance(0.7) else paper
    for _ in range(chance.between(1, 40) - 1):
        piece, scale = chance.pick(sources.clip_art), chance.uniform(0.4, 1)
        shares = np.minimum(1, scale * np.divide(piece.shape[1::-1], canvas.box[2:]))
        canvas.fit(piece, canvas.box.part(chance, *shares))
    return canvas


def collage(chance: Chance, sources: Sources) -> Canvas:
    """One photograph or several, with empty paper round them."""
    canvas = Canvas.blank(chance.between(400, 800), chance.between(400, 700), chance.paper())
    if chance.chance(0.4):
        cells = canvas.box.grid(chance.between(1, 4), chance.between(1, 4))
        boxes = [cell.inset(*[chance.between(1, 20)] * 2) for cell in cells if chance.chance(0.85)]
    else:
        sides = chance.uniform(0.12, 0.8, chance.pick([1, 1, 1, 2, 4]))
        boxes = [canvas.box.part(chance, side, side * chance.uniform(0.7, 1.2)) for side in sides]
    for box in boxes:
        canvas.paste(cropped(chance, chance.pick(sources.photographs)), box)
    return canvas


def shapes(chance: Chance, _: Sources) -> Canvas:
    """Polygons, rings and scribbles: filled or in line, and sometimes mirrored or tiled."""
    canvas = Canvas.blank(448, 448, chance.paper())
    is_line = chance.chance(0.5)
    palette = [chance.color() for _ in range(chance.between(1, 12))]
    palette = [BLACK] if is_line and canvas.rgb[0, 0].min() > 200 else palette
    largest, thickness = chance.between(25, 200), chance.between(1, 5) if is_line else -1
    middle, spread = np.array([224, 224]), chance.uniform(20, 150)
    for _number in range(chance.between(1, 120)):
        at, size = middle + chance.normal(0, spread, 2), largest * chance.uniform(0.2, 1)
        angles = np.linspace(0, 2 * np.pi, chance.pick([3, 4, 4, 6, 60, 60, 60]), endpoint=False)
        radii = size * (1 + chance.pick([0, 0, 0.2]) * np.sin(angles * chance.integers(2, 12)))
        turned = angles + chance.pick([np.pi / 4, chance.uniform(0, 7)])
        points = np.column_stack([np.cos(turned), np.sin(turned)]) * radii[:, None]
        polygon = [(at + points * chance.uniform(0.15, 1.2, 2)).astype(np.int32)]
        if is_line and chance.chance(0.5):  # It hides what lies behind it.
            cv2.fillPoly(canvas.rgb, polygon, canvas.rgb[0, 0].tolist())
        cv2.drawContours(canvas.rgb, polygon, 0, chance.pick(palette), thickness, cv2.LINE_AA)
    if chance.chance(0.25):
        canvas.rgb[:, 224:] = canvas.rgb[:, 223::-1]
    if chance.chance(0.15):
        tile = cv2.resize(canvas.rgb, [chance.between(24, 224)] * 2, interpolation=cv2.INTER_AREA)
        return Canvas(np.tile(tile, (448 // len(tile), 448 // len(tile), 1)))
    return canvas


def texture(chance: Chance, _: Sources) -> Canvas:
    """From a smooth gradient to fine noise, faint or strong."""
    side, depth = chance.between(2, 448), chance.pick([1, 3])
    noise = chance.normal(0, chance.between(2, 70), (side, side, depth)) + chance.color()
    way = chance.pick([cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_LINEAR])
    return Canvas(cv2.resize(noise.clip(0, 255).astype(np.uint8), (448, 448), interpolation=way))


def blank(chance: Chance, _: Sources) -> Canvas:
    """One colour, which is often a pure one or a grey."""
    red, green, blue = (255 * (value > 127) for value in chance.color())
    grey = chance.color()[0]
    colors = [chance.color(), chance.color(), (red, green, blue), (grey, grey, grey)]
    return Canvas.blank(448, 448, chance.pick(colors))
