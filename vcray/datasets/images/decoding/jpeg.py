"""JPEG, by libjpeg with its warnings. Pillow hides them, and paints missing blocks grey."""

import re
from collections.abc import Callable

import simplejpeg
from PIL.ImageFile import ImageFile

from vcray.complexity.arrays import Uint8s
from vcray.datasets.images.decoding.viewing import Stored, orientation_of
from vcray.errors import ImageError

SIGNATURES = (b"\xff\xd8\xff",)

_END, _HOLE = b"\xff\xd9", bytes(16)
_LOST_BLOCKS = re.compile(
    "premature end|bad (huffman|arithmetic) code|instead of RST|inconsistent progression", re.I
)
# Where data is garbled, blocks end too soon and bytes are left over. Some cameras leave a few.
_LEFT_OVER, _FEW_BYTES = re.compile(r"(\d+) extraneous bytes before marker"), 16
_USUAL_TABLE = bytes([0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125])  # Table K.5.
_SCAN = re.compile(rb"\xff\xda\x00[\x08-\x0e]([\x01-\x04])")


def read(content: bytes, by_pillow: Callable[[bytes], ImageFile]) -> Stored:
    """The same pixels as Pillow's, straight into an array. Pillow reads the header."""
    header = by_pillow(content)
    start = header.fp.tell() if header.fp else 0
    whole = content if content.endswith(_END) else _closed(content)
    pixels, warning = _decode(whole, header.mode)
    if _LEFT_OVER.search(warning):
        pixels, warning = _decode(whole := _closed(whole.removesuffix(_END)), header.mode)
    if warning and _is_damage(warning, whole, start):
        raise ImageError("damaged", warning)
    # An early warning hides the later ones. Then only the end marker shows that all is there.
    if warning and not warning.endswith("marker 0xd9") and content.find(_END, start) < 0:
        raise ImageError("damaged", "the JPEG stops before its end")
    if _has_zeros_for_blocks(whole, start, header):
        raise ImageError("damaged", "a part of the JPEG is zeros")
    if header.info.get("progressive") and not _has_every_scan(content, len(header.getbands())):
        raise ImageError("damaged", "the JPEG stops before its last scans")
    if pixels is None or header.mode == "CMYK":
        return Stored.of(by_pillow(whole))
    return Stored(pixels, orientation_of(header), header.info.get("icc_profile"), header.mode)


def _closed(content: bytes) -> bytes:
    """With an end marker. Zeros, as at the end of a broken download, would decode as picture."""
    return content[: len(content.rstrip(b"\0")) + 2] + _END


def _decode(content: bytes, mode: str) -> tuple[Uint8s | None, str]:
    """The pixels, or else libjpeg's first warning."""
    try:
        return simplejpeg.decode_jpeg(content, "CMYK" if mode == "CMYK" else "RGB"), ""
    except ValueError as warning:
        return None, str(warning)


def _is_damage(warning: str, content: bytes, start: int) -> bool:
    """Other warnings are of a writer's quirks, or of a layout that is left to Pillow."""
    if not (left_over := _LEFT_OVER.search(warning)):
        return bool(_LOST_BLOCKS.search(warning))
    try:
        simplejpeg.decode_jpeg_header(content)
    except ValueError:  # The bytes are left among the metadata.
        return False
    return int(left_over[1]) > _FEW_BYTES or content.find(_HOLE, start) >= 0


def _has_zeros_for_blocks(content: bytes, start: int, header: ImageFile) -> bool:
    """A hole may decode to just as many blocks as it replaced, and then libjpeg says nothing.

    With the standard's own Huffman table, which most files use, no picture is a run of zeros.
    """
    hole = content.find(4 * _HOLE, start)
    if hole < 0 or content.find(_END, start, hole) >= 0:
        return False
    in_thumbnails = sum(app.count(_USUAL_TABLE) for _, app in getattr(header, "applist", ()))
    return content.count(_USUAL_TABLE, 0, start) > in_thumbnails


def _has_every_scan(content: bytes, channels: int) -> bool:
    """A progressive JPEG that is cut between two scans is a blur, of which libjpeg says nothing."""
    if content.endswith(_END):
        return True
    coefficients = 0
    for scan in _SCAN.finditer(content):
        count = scan[1][0]
        first, last, bits = content[(at := scan.end() + 2 * count) : at + 3].ljust(3, b"\xff")
        coefficients += count * (last - first + 1) * (bits & 15 == 0)
    return coefficients >= 64 * channels
