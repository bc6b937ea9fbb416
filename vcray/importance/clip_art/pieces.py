"""The 126 pieces of clip art: one for each thing, and 35 each for Mike and Jenny."""

from collections.abc import Iterator
from typing import NamedTuple

from vcray.importance.clip_art.objects import VOCABULARY

CANVAS = (500, 400)
SCALES = (1.0, 0.7, 0.49)  # By depth.
BACKGROUND = "background.png"
POSES = ("hold", "jump", "kick", "run", "sit", "relax", "wave")
EXPRESSIONS = ("angry", "laugh", "smile", "sad", "surprise")

# Each category's file prefix, and the width and height of its objects, or of a person's poses.
_SIZES = {
    "s": "196x110 136x186 170x102 148x148 158x188 176x206 118x108 230x122",
    "p": "98x110 248x262 380x118 72x92 360x304 424x200 270x114 368x766 290x508 376x428",
    "hb0": "108x202 116x220 146x206 102x202 156x150 180x142 120x200",
    "hb1": "120x194 116x200 142x196 116x192 138x144 168x146 138x194",
    "a": "178x258 62x82 142x106 76x72 46x66 104x70",
    "c": "78x46 70x54 90x76 90x42 70x50 66x40 90x76 76x52 62x22 62x16",
    "e": "62x30 88x32 54x30 16x40 16x40 38x28 30x34",
    "t": "78x54 46x72 78x78 60x60 62x60 20x20 60x42 64x30 50x124 108x232 54x50 34x60 96x104 "
    "310x264 88x118",
}


class Piece(NamedTuple):
    """One file of clip art. A thing's pose and expression are -1."""

    png: str
    category: int
    number: int
    """Its index in its category."""
    kind: int
    pose: int
    expression: int
    width: int
    height: int


def _pieces() -> Iterator[Piece]:
    for category, (prefix, text) in enumerate(_SIZES.items()):
        sizes = [tuple(map(int, size.split("x"))) for size in text.split()]
        first = VOCABULARY.category_of.tolist().index(category)
        is_person = first in VOCABULARY.people
        for number in range(len(POSES) * len(EXPRESSIONS) if is_person else len(sizes)):
            png = f"{prefix}_{number}s.png"
            if is_person:
                pose, expression = divmod(number, len(EXPRESSIONS))
                yield Piece(png, category, number, first, pose, expression, *sizes[pose])
            else:
                yield Piece(png, category, number, first + number, -1, -1, *sizes[number])


PIECES = tuple(_pieces())
PIECE_NUMBERS = {piece.png: number for number, piece in enumerate(PIECES)}
