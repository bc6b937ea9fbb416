"""From a file's bytes to the picture that an image viewer shows, in 8-bit RGB."""

import io
from contextlib import suppress

import pillow_heif
from PIL import Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from vcray.complexity.pixels import Picture
from vcray.complexity.settings import Profiles
from vcray.datasets.images.decoding import jpeg, jpeg_xl, png, tiff
from vcray.datasets.images.decoding.limits import check_size, strict_pillow
from vcray.datasets.images.decoding.viewing import Stored, as_shown, bits_of
from vcray.errors import ImageError
from vcray.storage.file import File
from vcray.storage.stores import store_of

# Not all that Pillow knows: some of its readers start other programs.
_PILLOWS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "HEIF", "TIFF", "PPM", "AVIF", "JPEG2000")
FORMATS = (*_PILLOWS, jpeg_xl.FORMAT)

pillow_heif.register_heif_opener()


def decode(content: bytes, profiles: Profiles = "convert") -> Picture:
    """The first frame of an image file, whatever its name says it is."""
    if not content:
        raise ImageError("empty", "the file has no bytes")
    try:
        with strict_pillow():
            return as_shown(_read(content), profiles)
    except ImageError:
        raise
    except UnidentifiedImageError:
        raise ImageError("not an image", f"it starts with {content[:16]!r}") from None
    except MemoryError:
        raise ImageError("too large", "there is not enough memory to decode it") from None
    except Exception as error:  # Decoders raise all kinds.
        raise ImageError("damaged", str(error).strip()) from error


def format_of(content: bytes) -> str | None:
    """The name of an image file's format, as Pillow spells it, by its header."""
    for module in (png, tiff, jpeg_xl):
        if content.startswith(module.SIGNATURES):
            return str(module.FORMAT)
    with strict_pillow(), suppress(UnidentifiedImageError):
        return _open(content).format
    return None


def starts_as_image(file: File) -> bool:
    """Whether a file's first bytes are those of a format that `decode` knows."""
    try:
        with store_of(file.location).open_file(file, streaming=False) as stream:
            start = stream.read(16)
    except OSError:
        return False
    Image.init()
    tests = (Image.OPEN[name][1] for name in _PILLOWS)
    return start.startswith(jpeg_xl.SIGNATURES) or any(test and test(start) for test in tests)


def _read(content: bytes) -> Stored:
    if content.startswith(jpeg.SIGNATURES):
        return jpeg.read(content, _open)
    if content.startswith(jpeg_xl.SIGNATURES):
        return jpeg_xl.read(content)
    if content.startswith(png.SIGNATURES):
        return png.read(content, _open)
    if content.startswith(tiff.SIGNATURES):
        with suppress(UnidentifiedImageError):
            image = _open(content)
            if bits_of(image) <= 8:
                return Stored.of(image)
        return tiff.read(content)
    return Stored.of(_open(content))


def _open(content: bytes) -> ImageFile:
    image = Image.open(io.BytesIO(content), formats=_PILLOWS)
    check_size(*image.size)
    return image
