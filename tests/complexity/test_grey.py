import numpy as np
import pytest
from PIL import Image

import vcray
from tests.support.commands import call, json_rows
from tests.support.pictures import encoded, photograph, png, write_files
from tests.support.stored_runs import scored_run
from vcray.complexity.grey import GreyCount, is_grey

GREY = np.asarray(Image.fromarray(photograph()).convert("L").convert("RGB"))


def with_red(share):
    picture = GREY.copy()
    picture[: round(96 * share**0.5), : round(128 * share**0.5)] = (200, 30, 30)
    return picture


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (GREY, True),
        (GREY[:1, :1], True),
        ((GREY * (1, 0.98, 0.97)).astype(np.uint8), True),  # A scanner's cast.
        (with_red(0.01), True),  # A logo.
        (with_red(0.1), False),
        (photograph(), False),
    ],
)
def test_an_image_is_grey_if_nearly_all_of_it_is_nearly_colourless(picture, expected):
    assert is_grey(picture) is expected


def test_cocos_grey_photographs_are_found_and_few_others(data):
    def are_grey(pattern):
        return [is_grey(np.asarray(Image.open(p).convert("RGB"))) for p in data.glob(pattern)]

    assert are_grey("coco-grey/*.jpg") == [True] * 3
    assert 0 < sum(are_grey("coco-mini/val2017/*.jpg")) < 5


def test_the_summary_and_the_report_count_grey_images_beside_the_papers_count(tmp_path):
    files = {"a.png": png(), "b.png": encoded(GREY), "c.jpg": encoded(GREY, "JPEG"), "d.png": b""}
    photos = write_files(tmp_path / "photos", files)
    note = "2 images are grey, and distinct_regions undercounts them."
    assert [row["grey"] for row in json_rows("score", photos)] == [False, True, True, None]
    assert f"{note} Go by perceived." in call("score", photos).stderr
    assert "1 image is grey" in call("score", photos / "b.png").stderr
    assert "add --metric perceived" in str(vcray.score(photos, only="distinct_regions").summary)
    vcray.report(scored_run(tmp_path / "run", photos), tmp_path / "page.html")
    assert note in (tmp_path / "page.html").read_text()

    without = vcray.score(photos, only="perceived")
    assert "grey" not in [*without.table.column_names, *str(without.summary).split()]


def test_rows_that_were_never_looked_at_make_the_count_a_lower_bound():
    assert GreyCount(3, unknown=1).note(has_perceived=True).startswith("At least 3 images are grey")
    assert GreyCount(0, unknown=1).note(has_perceived=True) == ""
