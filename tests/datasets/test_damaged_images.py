"""Whole pixels are scored whatever else is wrong with a file, and missing ones never are."""

import csv
import io
import re
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.support.pictures import assert_shows, encoded, photograph
from vcray.datasets.images.decoding import decode
from vcray.errors import ImageError

RGB = photograph(3, 240, 320)
END = b"\xff\xd9"
JPEGS = {
    "plain": encoded(RGB, "JPEG", quality=90),
    "optimised": encoded(RGB, "JPEG", quality=90, optimize=True, subsampling=0),
    "progressive": encoded(RGB, "JPEG", quality=90, progressive=True),
    "restarts": encoded(RGB, "JPEG", quality=90, restart_marker_rows=1),
    "grey": encoded(RGB[..., 1], "JPEG", quality=90),
    "cmyk": encoded(Image.fromarray(RGB).convert("CMYK"), "JPEG", quality=90),
}
every_jpeg = pytest.mark.parametrize("content", JPEGS.values(), ids=JPEGS)


def by_pillow(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def with_hole(content, start, filling=b"\0"):
    start, size = int(start * len(content)), len(content) // 8
    return content[:start] + filling * size + content[start + size :]


def assert_damaged(content):
    with pytest.raises(ImageError, match=r"^damaged"):
        decode(content)


def test_real_photographs_have_pillows_pixels(data):
    with (data / "reference.csv").open() as file:
        for row in list(csv.DictReader(file))[::5]:
            content = (data / row["image"]).read_bytes()
            assert np.array_equal(decode(content, "ignore"), by_pillow(content)), row["image"]


@every_jpeg
def test_a_jpeg_with_every_block_is_whole(content):
    body = content.removesuffix(END)
    for ending in (END, b"", bytes(4000), bytes(4000) + END, END + bytes(4000), b"pad" * 4 + END):
        assert_shows(body + ending, by_pillow(content))


@every_jpeg
@pytest.mark.parametrize("share", [0.3, 0.5, 0.7, 0.98])
def test_a_jpeg_that_is_cut_is_damaged_however_it_ends(content, share):
    for ending in (b"", END, bytes(len(content)), bytes(len(content)) + END):
        assert_damaged(content[: int(share * len(content))] + ending)


@every_jpeg
def test_a_jpeg_with_a_hole_is_damaged(content):
    """A JPEG has no checksum. So under tables of its own, a hole now and then goes unseen."""
    causes = []
    for start in np.linspace(0.15, 0.85, 50):
        try:
            decode(with_hole(content, start))
        except ImageError as error:
            causes.append(error.args[0])
    assert causes.count("damaged") >= 49


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
def test_a_wide_flat_margin_is_no_hole(options):
    content = encoded(np.pad(RGB, [(400, 400), (0, 0), (0, 0)]), "JPEG", **options)
    assert_shows(content, by_pillow(content))


def test_a_progressive_jpeg_that_is_cut_between_scans_is_damaged():
    content = JPEGS["progressive"]
    _, *later_scans = re.finditer(b"\xff\xda", content)
    assert len(later_scans) > 5
    for scan in later_scans:
        assert_damaged(content[: scan.start()])


@pytest.mark.parametrize(
    ("usual", "quirk"),
    [
        (b"JFIF\0\x01", b"JFIF\0\x03"),  # An unknown version.
        (b"\xff\xc0", bytes(100) + b"\xff\xc0"),  # Padding among the metadata.
        (b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00"),  # As some phones begin their scan.
    ],
)
def test_a_writers_quirk_is_no_damage_and_hides_no_cut(usual, quirk):
    content = JPEGS["plain"].replace(usual, quirk, 1)
    assert content != JPEGS["plain"]
    assert_shows(content, by_pillow(JPEGS["plain"]))
    assert_damaged(content[: len(content) // 2].ljust(len(content), b"\0"))


def chunk(kind, body, checksum=None):
    checksum = zlib.crc32(kind + body) if checksum is None else checksum
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)


def packed(size):
    return zlib.compress(bytes(size), 1)


METADATA = {
    "large profile": lambda: chunk(b"iCCP", b"p\0\0" + packed(2 << 20)),
    "huge profile": lambda: chunk(b"iCCP", b"p\0\0" + packed(20 << 20)),
    "large text": lambda: chunk(b"zTXt", b"t\0\0" + packed(2 << 20)),
    "huge text": lambda: chunk(b"iTXt", b"t\0\1\0\0\0" + packed(20 << 20)),
    "profile's checksum": lambda: chunk(b"iCCP", b"p\0\0" + packed(9), 0),
    "text's checksum": lambda: chunk(b"tEXt", b"t\0text", 0),
    "exif as text": lambda: chunk(b"zTXt", b"Raw profile type exif\0\0" + packed(9)),
    "short chunk": lambda: chunk(b"pHYs", b"\0"),
}


@pytest.mark.parametrize("name", METADATA)
@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after"])
def test_a_png_outlives_its_metadata_and_stays_upright(name, place):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    content = encoded(np.rot90(RGB), exif=exif.tobytes())
    assert_shows(content[:place] + METADATA[name]() + content[place:], RGB)


def test_metadata_that_unpacks_to_gigabytes_takes_little_memory():
    content, body = encoded(RGB), packed(10 << 20)
    texts = b"".join(chunk(b"zTXt", b"t%d\0\0" % number + body) for number in range(300))
    content = content[:33] + texts + content[33:]
    tracemalloc.start()
    try:
        assert_shows(content, RGB)
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("level", [0, 6])
def test_a_png_with_a_hole_is_damaged_but_one_without_its_last_chunk_is_not(level):
    content = encoded(RGB, compress_level=level)
    for start in (0.2, 0.5, 0.8):
        assert_damaged(with_hole(content, start))
    assert_shows(content[:-12], RGB)
