"""vcray scores the picture that an image viewer shows."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile

from tests.support.pictures import assert_shows, encoded, photograph
from vcray.api.pictures import picture_of
from vcray.datasets.images.decoding import decode
from vcray.errors import ImageError

RGB = photograph(3)
GREY = RGB[..., 1]
LAYOUT = "unknown layout"
FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000"]


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_read(kind):
    assert_shows(encoded(RGB, kind), RGB, within=6)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
def test_grey_equals_the_same_picture_in_rgb(kind):
    assert_shows(encoded(GREY, kind), GREY)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG", "WEBP", "HEIF", "AVIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, np.fliplr(RGB)),
        (3, np.rot90(RGB, 2)),
        (4, np.flipud(RGB)),
        (5, RGB.swapaxes(0, 1)),
        (7, np.rot90(RGB, 2).swapaxes(0, 1)),
        (6, np.rot90(RGB)),
        (8, np.rot90(RGB, -1)),
    ],
)
def test_exif_rotation_gives_the_upright_picture(kind, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = encoded(stored, kind, exif=exif.tobytes())
    assert_shows(content, RGB, within=0 if kind in {"PNG", "TIFF"} else 6)


def test_an_open_image_is_turned_upright_and_left_as_it_was():
    image = Image.fromarray(np.rot90(RGB))
    image.getexif()[ExifTags.Base.Orientation] = 6
    np.testing.assert_array_equal(picture_of(image), RGB)
    np.testing.assert_array_equal(image, np.rot90(RGB))


def test_broken_exif_does_not_cost_the_picture():
    assert_shows(encoded(RGB, "PNG", exif=b"Exif\0\0nonsense"), RGB)


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pnm"])
@pytest.mark.parametrize("picture", [RGB, GREY], ids=["rgb", "grey"])
def test_sixteen_bits_equal_eight(picture, suffix):
    deep = picture.astype(np.uint16) * 257
    _, content = cv2.imencode(suffix, deep[..., ::-1] if deep.ndim == 3 else deep)
    assert_shows(content.tobytes(), picture)


def test_floats_are_read_from_zero_to_one_and_refused_beyond():
    assert_shows(encoded((GREY / 255).astype(np.float32), "TIFF"), GREY)
    with pytest.raises(ImageError, match="no brightness scale"):
        decode(encoded(GREY.astype(np.float32), "TIFF"))


def test_cmyk_and_palettes_are_shown_in_rgb():
    inks = Image.fromarray(RGB).convert("CMYK")
    assert_shows(encoded(inks, "TIFF"), RGB)
    assert_shows(encoded(inks, "JPEG", quality=95, icc_profile=b"broken"), RGB, within=3)
    indexed = Image.fromarray(RGB).quantize(32)
    assert_shows(encoded(indexed), np.reshape(indexed.getpalette(), (-1, 3))[np.asarray(indexed)])


def test_transparency_is_over_white_whatever_lies_under_it():
    alpha = np.tile(np.repeat(np.uint8([0, 102, 255, 255]), 32), (96, 1))
    for picture in (RGB, GREY[..., None]):
        blend = picture * (alpha[..., None] / 255) + (255 - alpha[..., None])
        assert_shows(encoded(np.dstack([picture, alpha])), np.rint(blend).squeeze(), within=0.01)
    keyed = np.where(GREY[0, 0] == GREY, 255, GREY)
    assert_shows(encoded(GREY, transparency=int(GREY[0, 0])), keyed)
    assert_shows(encoded(GREY * np.uint16(257), transparency=257 * int(GREY[0, 0])), keyed)
    assert_shows(encoded(Image.fromarray(GREY).convert("P"), transparency=int(GREY[0, 0])), keyed)


@pytest.mark.parametrize("kind", ["GIF", "TIFF", "PNG", "WEBP", "MPO"])
def test_the_first_frame_is_scored(kind):
    content = encoded(RGB, kind, save_all=True, append_images=[Image.fromarray(255 - RGB)])
    assert_shows(content, RGB, within=6)


def test_over_250_megapixels_is_refused_by_the_header_alone():
    def claiming(width, height):
        content = encoded(RGB)
        header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
        return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]

    with pytest.raises(ImageError, match="too large: 16000 by 16000"):
        decode(claiming(16_000, 16_000))
    with pytest.raises(ImageError, match="damaged"):  # Past Pillow's own limit, but within ours.
        decode(claiming(15_000, 15_000))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_half_a_picture_is_never_scored(kind, share, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)  # As many programs set it.
    content = encoded(RGB, kind)
    with pytest.raises(ImageError, match=r"^(damaged|not an image)"):
        decode(content[: int(share * len(content))])
    assert ImageFile.LOAD_TRUNCATED_IMAGES


def test_a_download_that_ends_in_zeros_is_damaged():
    content = encoded(RGB, "JPEG")
    with pytest.raises(ImageError, match="damaged"):
        decode(content[: len(content) // 2].ljust(4 * len(content), b"\0"))


def test_what_follows_the_end_of_a_jpeg_is_ignored():
    assert_shows(encoded(RGB, "JPEG") + b"a phone's video \xff\xda", RGB, within=6)


@pytest.mark.parametrize(
    ("content", "error"),
    [(b"", "empty"), (b"<!DOCTYPE html><h1>404", "not an image: it starts with b'<!DOCTYPE")],
)
def test_a_file_with_no_picture_says_so(content, error):
    with pytest.raises(ImageError, match=error):
        decode(content)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200)
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]), st.integers(0, 400), st.binary())
def test_damage_gives_a_picture_or_an_image_error(kind, place, junk):
    content = encoded(photograph(0, 20, 20), kind)
    try:
        outcome = np.shape(decode(content[:place] + junk + content[place + len(junk) :]))[2]
    except ImageError as error:
        outcome = error.args[0]
    assert outcome in {3, "damaged", "not an image", "too large", "no brightness scale", LAYOUT}
