"""TIFF of more than 8 bits a sample, of which Pillow refuses many layouts and misreads some."""

import io
from typing import Any

import numpy as np

from vcray.datasets.images.decoding.limits import check_size
from vcray.datasets.images.decoding.samples import image_of, to_8_bits
from vcray.datasets.images.decoding.viewing import Stored
from vcray.errors import ImageError

FORMAT, SIGNATURES = "TIFF", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# By the photometric interpretation, and then what the further samples are.
_MODES = {
    ("MINISBLACK",): "L",
    ("MINISWHITE",): "L",
    ("MINISBLACK", "UNASSALPHA"): "LA",
    ("MINISBLACK", "ASSOCALPHA"): "La",
    ("RGB",): "RGB",
    ("RGB", "UNSPECIFIED"): "RGBX",
    ("RGB", "UNASSALPHA"): "RGBA",
    ("RGB", "ASSOCALPHA"): "RGBa",
    ("SEPARATED",): "CMYK",
}


def read(content: bytes) -> Stored:
    """The first page."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(content)) as file:
        if not len(file.pages):
            raise ImageError("damaged", "the TIFF stops before its first page")
        page = file.pages.first
        check_size(page.imagewidth, page.imagelength)
        mode = _mode(page)
        if max(np.add(page.dataoffsets, page.databytecounts)) > len(content):
            raise ImageError("damaged", "the TIFF stops before its end")
        values = page.asarray(maxworkers=1)
        if page.axes == "SYX":
            values = np.moveaxis(values, 0, -1)
        samples = to_8_bits(values, min(page.bitspersample, 16))
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            samples = 255 - samples
        orientation = page.tags.valueof("Orientation", 1)
        return Stored(image_of(samples, mode), orientation, page.iccprofile, mode)


def _mode(page: Any) -> str:
    import tifffile

    kind = tifffile.PHOTOMETRIC(page.photometric).name
    further = [tifffile.EXTRASAMPLE(extra).name for extra in page.extrasamples]
    mode = _MODES.get((kind, *further), "")
    if mode == "RGB" and page.samplesperpixel == 4:  # Some writers do not declare their alpha.
        return "RGBA"
    if len(mode) != page.samplesperpixel or page.imagedepth > 1:
        raise ImageError(
            "unknown layout",
            f"a TIFF with {page.samplesperpixel} bands of {page.bitspersample} bits ({kind}) "
            "is neither grey, RGB nor CMYK. Save the bands that you want as one of those",
        )
    return mode
