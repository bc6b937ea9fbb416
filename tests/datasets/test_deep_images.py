"""TIFF's many layouts, and JPEG XL, give the picture that their 8-bit twin gives."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import vcray
from tests.support.pictures import assert_shows, encoded, photograph, write_files
from vcray.api.pictures import picture_of
from vcray.datasets.images.decoding import decode, format_of, limits
from vcray.errors import ImageError

RGB = photograph(3)
GREY = RGB[..., 1]
ALPHA = np.tile(np.repeat(np.uint8([0, 255]), 64), (96, 1))


def tiff(samples, **options):
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def deep(samples, bits=16):
    return np.rint(samples / 255 * (2**bits - 1)).astype(np.uint16)


def jpeg_xl(samples, **options):
    return bytes(imagecodecs.jpegxl_encode(samples, **{"lossless": True, "effort": 1} | options))


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("picture", [RGB, GREY], ids=["rgb", "grey"])
def test_a_tiff_is_as_bright_as_its_depth_says(picture, bits):
    assert_shows(tiff(deep(picture, bits), bitspersample=bits), picture)


def test_so_is_a_tiff_of_12_bits_that_pillow_has_opened():
    image = Image.open(io.BytesIO(tiff(deep(GREY, 12), bitspersample=12)))
    np.testing.assert_array_equal(np.asarray(picture_of(image))[..., 0], GREY)


@pytest.mark.parametrize("samples", [deep(RGB), RGB / np.float32(255), RGB / 255])
@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw", "byteorder": ">"}, {"tile": (32, 32), "bigtiff": True}],
)
def test_deep_colour_is_read_however_it_is_stored(samples, options):
    assert_shows(tiff(samples, photometric="rgb", **options), RGB)
    planes = np.moveaxis(samples, -1, 0)
    assert_shows(tiff(planes, photometric="rgb", planarconfig="separate", **options), RGB)


@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha"])
@pytest.mark.parametrize(("picture", "photometric"), [(RGB, "rgb"), (GREY, "minisblack")])
def test_deep_transparency_is_over_white(picture, photometric, kind):
    is_shown = np.atleast_3d(ALPHA > 0)
    samples = deep(np.dstack([np.atleast_3d(picture) * is_shown, ALPHA]))
    expected = np.where(is_shown, np.atleast_3d(picture), 255).squeeze()
    assert_shows(tiff(samples, photometric=photometric, extrasamples=[kind]), expected)


def test_a_deep_tiff_may_be_inverted_or_turned():
    assert_shows(tiff(deep(255 - GREY), photometric="miniswhite"), GREY)
    assert_shows(tiff(deep(np.rot90(RGB)), extratags=[(274, "H", 1, 6)]), RGB)


@pytest.mark.parametrize("bands", [3, 13])
def test_a_satellites_bands_are_named(bands):
    samples = deep(np.dstack([GREY] * bands))
    with pytest.raises(ImageError, match=f"unknown layout: a TIFF with {bands} bands of 16 bits"):
        decode(tiff(samples, photometric="minisblack", planarconfig="contig"))


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("picture", [RGB, GREY], ids=["rgb", "grey"])
def test_jpeg_xl_is_read_at_any_depth(picture, container):
    assert_shows(content := jpeg_xl(picture, usecontainer=container), picture)
    assert format_of(content) == "JXL"
    for bits in (10, 12, 16):
        assert_shows(jpeg_xl(deep(picture, bits), bitspersample=bits), picture)
    assert_shows(jpeg_xl(picture / np.float32(255), lossless=False, level=95), picture, within=3)


def test_jpeg_xl_gives_its_first_frame_over_white():
    frames = np.stack([np.dstack([RGB, ALPHA]), np.dstack([255 - RGB, ALPHA])])
    assert_shows(jpeg_xl(frames), np.where(ALPHA[..., None], RGB, 255))


@pytest.mark.parametrize("content", [jpeg_xl(RGB), tiff(deep(RGB))], ids=["jxl", "tiff"])
def test_half_a_file_and_too_many_pixels_are_refused(content, monkeypatch):
    with pytest.raises(ImageError, match="damaged"):
        decode(content[: len(content) // 2])
    monkeypatch.setattr(limits, "MAX_PIXELS", 96 * 128 - 1)
    with pytest.raises(ImageError, match="too large: 128 by 96"):
        decode(content)


def test_rarer_extensions_are_images(tmp_path):
    files = {"a.mpo": encoded(RGB, "JPEG"), "b.JXL": jpeg_xl(RGB)}
    files |= {f"c.{ending}": encoded(RGB, "JPEG2000") for ending in ("j2k", "jpf", "jpx")}
    result = vcray.score(write_files(tmp_path, files), only="edge_density")
    assert result.table["error"].to_pylist() == [None] * 5
