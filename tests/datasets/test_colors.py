"""Colour profiles, and the background of what is transparent."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

import vcray
from tests.support.pictures import assert_shows, encoded, photograph
from vcray.datasets.images.decoding import decode

RGB = photograph(3)
GREY = RGB[..., 1]
D65 = [0.3127, 0.329, 1]
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# Display P3's primaries.
WIDE = imagecodecs.cms_profile(
    "rgb", whitepoint=D65, primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1], gamma=2.2
)


def in_wide_gamut(picture):
    image = Image.fromarray(picture)
    return np.asarray(ImageCms.profileToProfile(image, io.BytesIO(SRGB), io.BytesIO(WIDE)))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "HEIF", "AVIF"])
def test_a_profile_is_applied_unless_it_is_to_be_ignored(kind):
    picture = np.kron(np.uint8([[[220, 30, 30], [40, 200, 60]]]), np.ones((32, 256, 1), np.uint8))
    stored, options = in_wide_gamut(picture), {"quality": 95} if kind != "TIFF" else {}
    assert abs(stored - picture.astype(int)).mean() > 15
    content = encoded(stored, kind, icc_profile=WIDE, **options)
    assert_shows(content, picture, within=5)
    assert_shows(content, stored, within=5, profiles="ignore")


def test_a_profile_applies_to_grey_to_palettes_and_beneath_transparency():
    linear = imagecodecs.cms_profile("gray", whitepoint=D65, gamma=1.0)
    expected = 255 * (1.055 * 0.2 ** (1 / 2.4) - 0.055)  # sRGB's curve, at a fifth of white.
    fifth = np.full((8, 8), 51, np.uint8)
    for stored, kind in [(fifth, "PNG"), (fifth, "JPEG"), (fifth * np.uint16(257), "PNG")]:
        assert_shows(encoded(stored, kind, icc_profile=linear), np.full((8, 8), expected), within=1)
    indexed = Image.fromarray(in_wide_gamut(RGB)).quantize()
    expected = np.asarray(decode(encoded(indexed.convert("RGB"), icc_profile=WIDE)))
    assert_shows(encoded(indexed, icc_profile=WIDE), expected)
    alpha = np.tile(np.repeat(np.uint8([0, 255]), 64), (96, 1))
    content = encoded(np.dstack([in_wide_gamut(RGB), alpha]), icc_profile=WIDE)
    assert_shows(content, np.where(alpha[..., None], RGB, 255), within=0.5)


@pytest.mark.parametrize(
    ("picture", "profile"), [(RGB, SRGB), (RGB, b"broken"), (RGB, WIDE[:200]), (GREY, WIDE)]
)
def test_srgb_and_a_profile_that_cannot_be_used_change_no_pixel(picture, profile):
    assert_shows(encoded(picture, icc_profile=profile), picture)


def test_a_phones_photographs_score_as_their_srgb_originals(data):
    totals = np.zeros(3)
    for path in sorted((data / "coco-mini").rglob("*.jpg"))[:40]:
        original = np.asarray(decode(path.read_bytes()))
        wide = encoded(in_wide_gamut(original), "TIFF", icc_profile=WIDE)
        totals += [
            vcray.score_image(image, only="distinct_regions", profiles=profiles).distinct_regions
            for image, profiles in [(original, "convert"), (wide, "convert"), (wide, "ignore")]
        ]
    assert totals[1] == pytest.approx(totals[0], rel=0.03)
    assert totals[2] < 0.92 * totals[0]


def artwork(color, accent=None):
    image = Image.new("RGBA", (200, 150))
    pen = ImageDraw.Draw(image)
    for left in range(10, 150, 20):
        pen.ellipse((left, 20, left + 40, 130), outline=color, width=3)
    if accent:
        pen.rectangle((0, 0, 12, 12), fill=accent)
    return image


def corner_of(image):
    return np.asarray(decode(encoded(image)))[-1, -1].tolist()


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(
    ("color", "accent", "background"),
    [
        ("white", None, 0),
        ("#f0f0f0", None, 0),
        ("#ffffff80", None, 0),
        ("white", "red", 0),
        ("black", None, 255),
        ("#aaaaaa", "white", 255),
        ("#00000000", None, 255),
    ],
)
def test_the_background_is_black_only_where_white_would_hide_it(mode, color, accent, background):
    assert corner_of(artwork(color, accent).convert(mode)) == [background] * 3


def test_a_white_page_with_a_transparent_margin_stays_on_white():
    page = Image.new("RGBA", (220, 170))
    page.paste("white", (5, 5, 215, 165))
    page.alpha_composite(artwork("black"), (10, 10))
    assert corner_of(page) == [255] * 3
