"""Captions, scores and test images as spreadsheets, R, pandas and Windows save them."""

import json
import zipfile

import pytest

from vcray.datasets.captions.reading import read_captions
from vcray.datasets.captions.scores import read_test_images
from vcray.datasets.keys import Key, match
from vcray.errors import VcrayError

COCO = {
    "images": [{"id": 139, "file_name": "a.jpg"}],
    "annotations": [{"image_id": 139, "caption": "A café.", "category_id": 1}],
    "categories": [{"id": 1, "supercategory": "food"}],
}


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return str(path)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("139.0", 139),
        ("139,00", 139),
        ("000139", 139),
        ("1.39E+02", 139),
        ("1,3900E+02", 139),
        ("1e+05", 100_000),
        ("12e45", None),
    ],
)
def test_an_id_with_all_its_digits_is_read(tmp_path, cell, number):
    keys, _ = read_test_images(saved(tmp_path / "t.csv", f"image_id;label\n{cell};1\n"))
    assert keys == [Key(str(number or cell), number)]


@pytest.mark.parametrize("cell", ["1.39E+05", "1E+05", "1.395E+02", "581,929", "581\xa0929"])
def test_a_formatted_id_is_refused_unless_the_image_has_a_name(tmp_path, cell):
    with pytest.raises(VcrayError, match=r"image_id holds .* a formatted number"):
        read_test_images(saved(tmp_path / "t.csv", f"image_id;label\n{cell};1\n"))
    named = saved(tmp_path / "t.csv", f"image;image_id\na.jpg;{cell}\n")
    assert read_test_images(named)[0] == [Key("a.jpg", None)]


def test_labels_are_read_as_r_and_spreadsheets_write_them(tmp_path):
    rows = "".join(f"a;{cell}\n" for cell in ["TRUE", "0,0", "1.00E+00", "0", "NA", ""])
    location = saved(tmp_path / "t.csv", f"image;label\n{rows}")
    assert read_test_images(location)[1] == [1, 0, 1, 0, None, None]


def test_captions_under_a_merged_cell_are_not_dropped(tmp_path):
    with pytest.raises(VcrayError, match="'A cat', which has no image"):
        read_captions(saved(tmp_path / "c.csv", "image,caption\na.jpg,A dog\n,A cat\n"))


def test_a_typed_space_finds_the_narrow_one_in_a_screenshots_name():
    on_disk = [Key.of(name, "") for name in ("b.png", "at 9.41\N{NARROW NO-BREAK SPACE}AM.png")]
    assert match([Key.of("at 9.41 AM.png", "")], on_disk, ("", "")) == [[1]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_coco_from_windows_with_ids_from_pandas_is_read(tmp_path, encoding):
    text = json.dumps(COCO, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    text = text.replace('_id": 139', '_id": 139.0').replace('y_id": 1', 'y_id": 1.0')
    saved(tmp_path / "instances.json", text, encoding)
    (image,) = read_captions(saved(tmp_path / "captions.json", text, encoding))
    assert (image.key, image.captions, image.domains) == (("a.jpg", 139), ["A café."], {"food"})


def test_coco_in_a_windows_code_page_names_the_line(tmp_path):
    text = "\n" + json.dumps(COCO, ensure_ascii=False)
    with pytest.raises(VcrayError, match="line 2: this is not UTF-8"):
        read_captions(saved(tmp_path / "captions.json", text, "cp1252"))


def test_half_an_emoji_does_not_lose_its_caption(tmp_path):
    text = json.dumps(COCO).replace("\\u00e9", "\\ud83d")
    assert read_captions(saved(tmp_path / "captions.json", text))[0].captions == ["A caf?."]


@pytest.mark.parametrize(("field", "value"), [("compress_type", 9), ("flag_bits", 1)])
def test_a_zip_with_deflate64_or_a_password_is_named(tmp_path, field, value):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("captions.json", json.dumps(COCO))
        setattr(archive.infolist()[0], field, value)
    with pytest.raises(VcrayError, match=r"a\.zip cannot be unzipped"):
        read_captions(str(tmp_path / "a.zip"))
