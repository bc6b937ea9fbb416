"""What a viewer makes of stored pixels: it turns them upright, into sRGB, and onto a background."""

from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from vcray.complexity.pixels import Picture, as_image
from vcray.complexity.settings import Profiles
from vcray.datasets.images.decoding.profiles import to_srgb
from vcray.datasets.images.decoding.samples import to_8_bits
from vcray.errors import ImageError

# By EXIF orientation. `ImageOps.exif_transpose` also rewrites the EXIF data, and can fail at that.
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # The same for OpenCV, after transposing from 5 on.
_GREYS = ("1", "L", "LA", "La")
_HIDDEN = 0.2  # White hides a picture if its edges there have under this share of those on black.


class Stored(NamedTuple):
    """Pixels of 8 bits, and what their file says about showing them."""

    picture: Picture
    orientation: int = 1
    profile: bytes | None = None
    mode: str = "RGB"
    """Pillow's name for the file's channels, which the profile describes."""

    @classmethod
    def of(cls, image: Image.Image) -> "Stored":
        """From an image that Pillow has opened. It is left as it is."""
        if not image.width or not image.height:
            raise ImageError("empty", "the image has no pixels")
        image.load()  # A TIFF turns itself upright as it loads.
        picture = _shallow(image) if image.mode.startswith(("I", "F")) else image
        return cls(picture, orientation_of(image), image.info.get("icc_profile"), picture.mode)


def as_shown(stored: Stored, profiles: Profiles) -> Picture:
    """In RGB. An array that needs no change is passed on as it is."""
    picture, orientation, profile, mode = stored
    del stored  # So that each step frees the pixels of the last.
    mode = "L" if mode in _GREYS else "CMYK" if mode == "CMYK" else "RGB"
    is_applied = profiles == "convert" or mode == "CMYK"  # Inks have no colour without a profile.
    convert = to_srgb(profile, mode) if is_applied and isinstance(profile, bytes) else None
    if orientation in _TO_UPRIGHT:
        picture = _upright(picture, orientation)
    alpha = None
    if isinstance(picture, Image.Image):
        if picture.has_transparency_data:
            picture = _in_mode(picture, "RGBA")
            alpha = picture.getchannel("A")
        picture = _in_mode(picture, mode if convert else "RGB")
    if convert:
        picture = convert(picture)
    if alpha and alpha.getextrema() != (255, 255):
        return _on_background(as_image(picture), alpha)
    return picture


def orientation_of(image: Image.Image) -> int:
    """By its EXIF data. Viewers ignore it where it is broken."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # Pillow's readers of metadata raise all kinds.
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def bits_of(image: Image.Image) -> int:
    """The depth of a TIFF's samples. Pillow brings the deep grey of other formats to 16 bits."""
    tags = getattr(image, "tag_v2", None)
    return int(np.max(tags.get(ExifTags.Base.BitsPerSample, 1))) if tags else 16


def _upright(picture: Picture, orientation: int) -> Picture:
    if isinstance(picture, Image.Image):
        return picture.transpose(_TO_UPRIGHT[orientation])
    import cv2

    turned: Any = cv2.transpose(picture) if orientation > 4 else picture.copy()
    if (axis := _FLIPS.get(orientation)) is not None:
        cv2.flip(turned, axis, turned)
    return np.asarray(turned)


def _shallow(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    grey = to_8_bits(values, min(bits_of(image), 16))
    if "transparency" not in image.info:
        return Image.fromarray(grey)
    alpha = (values != image.info["transparency"]) * np.uint8(255)
    return Image.fromarray(np.dstack([grey, alpha]))


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)  # `convert` would always copy.


def _on_background(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """On white, unless that would hide the picture."""

    def on(color: str) -> Image.Image:
        background = Image.new("RGB", image.size, color)
        background.paste(image, mask=alpha)
        return background

    on_black = _edges(on("black"))
    return on("black") if _edges(white := on("white")) < _HIDDEN * on_black else white


def _edges(image: Image.Image) -> int:
    small = np.asarray(image.reduce(max(image.size) // 1024 + 1), np.int16)
    return sum(int(abs(np.diff(small, axis=axis)).sum()) for axis in (0, 1))
