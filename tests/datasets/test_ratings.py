"""Ratings as people keep them."""

import pytest

from tests.support.pictures import png, write_files, zipped
from tests.support.ratings import workbook
from vcray.datasets.ratings.reading import read_rated
from vcray.errors import VcrayError

IMAGES = {"a.png": png(), "deep/b.JPG": png(), "7.png": png()}
CLEAN = {"a.png": 1.5, "deep/b.JPG": 2, "7.png": 30}


def read(folder, table=None, column=None):
    rated = read_rated(str(folder), table and str(table), column)
    return {image.entry.image: image.value for image in rated.images}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.csv", b"image,rating\na.png,1.5\ndeep/b.JPG,2\n7.png,30\n"),
        ("r.csv", b"\xef\xbb\xbfStudy 1\r\nFile Name;Rating\r\na;1,5\r\n;\r\nb;2\r\n7;30\r\n"),
        ("R.TSV", b"path\tscore\nC:\\x\\a.png\t1.5\nb.JPG\t2\n7.png\t30\nlost.png\t4\n"),
        ("r.csv", b"rater,image,rating\n1,a,1\n2,a,2\n1,b,2\n2,b,NA\n1,7,30\n"),
        ("r.csv", b"image,rating\na.png,1.5\nb,2\n7,30\nextra/a,9\n"),
        ("r.xlsx", workbook([["Image", "Rating"], ["a", 1.5], ["b", "2"], [7, 30.0]])),
        (
            "r.xlsx",
            workbook(
                [["Notes on each image"]],
                [
                    ["Study 1"],
                    [],
                    [None, "image", "gt"],
                    [None, "a", 1.5],
                    [],
                    [0, "b", 2],
                    [0, 7, 30],
                ],
            ),
        ),
    ],
    ids=["clean", "spreadsheet", "paths", "raters", "some extensions", "xlsx", "second sheet"],
)
def test_any_such_table_gives_the_same_ratings(tmp_path, name, content):
    write_files(tmp_path, IMAGES | {name: content, "~$r.xlsx": b"a lock"})
    assert read(tmp_path) == read(tmp_path / name) == CLEAN


def test_a_table_and_its_column_can_be_named_for_images_in_an_archive(tmp_path):
    table = b"image,Mean clutter,rating\na,1.5,0\nb,2,0\n7,30,0\n"
    write_files(tmp_path, {"images.zip": zipped(IMAGES), "mine.csv": table})
    assert read(tmp_path / "images.zip", tmp_path / "mine.csv", "Mean clutter") == CLEAN


def test_a_category_is_one_in_any_letter_case(tmp_path):
    write_files(tmp_path, IMAGES | {"r.csv": b"image,rating,category\na,1,Art\n7,2,art\n"})
    assert [image.category for image in read_rated(str(tmp_path), None, None).images] == ["Art"] * 2


def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path):
    rows = [
        ["Image ratings"],
        ["image", "rating", "category"],
        [],
        ["a", 1, "Art"],
        [],
        ["b", 2],
        [7, 3],
    ]
    table = workbook(rows, merged=["A1:C1", "B2:B3", "C4:C6"])
    rated = read_rated(str(write_files(tmp_path, IMAGES | {"r.xlsx": table})), None, None)
    assert {image.value: image.category for image in rated.images} == {1: "Art", 2: "Art", 3: ""}
    assert not any(rated.left_out.values())


def test_an_id_that_has_lost_digits_is_refused(tmp_path):
    write_files(tmp_path, IMAGES | {"r.csv": b"image_id,rating\n7,1\n1.39E+11,2\n"})
    with pytest.raises(VcrayError, match="a formatted number"):
        read(tmp_path)


def test_a_category_tells_apart_images_of_one_name(tmp_path):
    table = b"image,rating,category\n0.png,1,cats\n0.png,2,dogs\n"
    write_files(tmp_path, {"cats/0.png": png(), "dogs/0.png": png(), "r.csv": table})
    assert read(tmp_path) == {"cats/0.png": 1, "dogs/0.png": 2}


def test_a_missing_image_in_a_folder_is_not_the_one_above_it(tmp_path):
    table = b"image,rating\n0.png,1\n1.png,2\nextra/0.png,9\n"
    write_files(tmp_path, {"0.png": png(), "1.png": png(), "r.csv": table})
    assert read(tmp_path) == {"0.png": 1, "1.png": 2}


def test_the_rating_of_a_missing_image_does_not_go_to_its_namesake(tmp_path):
    table = b"image,rating,category\n0.png,1,Cats\n1.png,2,Cats\n0.png,3,dogs\n1.png,4,dogs\n"
    images = dict.fromkeys(["cats/1.png", "dogs/0.png", "dogs/1.png"], png())
    rated = read_rated(str(write_files(tmp_path, images | {"r.csv": table})), None, None)
    assert [image.value for image in rated.images] == [2, 3, 4]
    assert rated.left_out["ratings without an image"] == 1


@pytest.mark.parametrize(
    "table",
    [
        b"image_id,path,rating\n1,0.png,5\n2,1.png,6\n",
        b"file,image,rating\n0.png,0.png,5\n1.png,0.png,6\n",  # As when a copy had to be renamed.
    ],
)
def test_the_column_that_names_the_files_counts(tmp_path, table):
    write_files(tmp_path, {"0.png": png(), "1.png": png(), "r.csv": table})
    assert read(tmp_path) == {"0.png": 5, "1.png": 6}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "but has none"),
        ({"r.csv": b"", "s.xlsx": b""}, "r.csv, s.xlsx. Name it with --ratings"),
        ({"r.xlsx": b"image,rating"}, "is not xlsx"),
        ({"r.csv": b"image,clutter\na,1"}, "no column named rating or"),
        ({"r.csv": b"image,rating,score\na,1,2"}, "has rating and score"),
        ({"r.csv": b"image,rating\na,high"}, "'high', which is not a number"),
        ({"r.csv": b"image,rating\na,"}, "holds no ratings"),
        ({"r.csv": b"image,rating\nz.png,1"}, "the first has 'z.png', the second '7.png'"),
        ({"r.csv": b"image,rating\na,1", "a.jpg": png()}, "could be 'a.jpg' or 'a.png'"),
    ],
)
def test_what_is_unclear_is_refused_with_the_cause(tmp_path, files, message):
    with pytest.raises(VcrayError, match=message):
        read(write_files(tmp_path, IMAGES | files))


def test_savoias_is_read_by_row_number_in_all_seven_categories(tmp_path):
    folders = ["Scenes", "Objects", "Interior Design", "Art", "Suprematism"]
    sheets = ["scenes", "objects", "interior_design", "art", "sup", "ad", "vis"]
    folders += ["Advertisement", "Visualizations"]
    for at, (folder, sheet) in enumerate(zip(folders, sheets, strict=True)):
        rows = [["gt"], *([100 * at + n if n != 1 else None] for n in range(12))]
        files = {f"Images/{folder}/{n}.{'png' if at == 6 else 'jpg'}": b"" for n in range(11)}
        files[f"Ground truth/xlsx/global_ranking_{sheet}.xlsx"] = workbook(rows)
        write_files(tmp_path, files)
    rated = read_rated(str(tmp_path), None, None)
    assert len(rated.images) == 70
    for image in rated.images:
        assert image.value == 100 * folders.index(image.category) + int(image.entry.image[:-4])
    assert rated.left_out == {"ratings without an image": 7, "images without a rating": 7}
