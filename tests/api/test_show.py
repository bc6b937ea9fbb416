import base64
import io
import pickle
import re
import weakref

import numpy as np
import pytest
from PIL import Image

import vcray
from tests.support.commands import call, json_rows
from tests.support.pictures import encoded, photograph, png, write_files, zipped
from vcray.api import notebooks
from vcray.complexity.drawing import Drawing
from vcray.complexity.settings import ScoreSettings
from vcray.errors import ImageError, UsageError, VcrayError

RED, BLUE, PAPER = (200, 30, 30), (30, 30, 200), (240, 240, 240)
CENTRES = (48, 128, 208)


def three_squares():
    """The second square repeats the first."""
    picture = np.full((128, 256, 3), PAPER, np.uint8)
    for centre, colour in zip(CENTRES, (RED, RED, BLUE), strict=True):
        picture[40:88, centre - 24 : centre + 24] = colour
    return picture


def is_yellow(pixel):
    return min(pixel[:2]) > pixel[2] + 100


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def test_the_panels_are_the_image_its_regions_and_the_distinct_ones_in_yellow():
    figure = vcray.show(three_squares())
    panel = (figure.width - 12) // 3
    image, regions, distinct = (
        [figure.getpixel((12 + column * panel + 2 * x, 170)) for x in (5, *CENTRES)]
        for column in range(3)
    )
    assert image == [PAPER, RED, RED, BLUE]
    np.testing.assert_allclose(regions, image, atol=2)
    assert list(map(is_yellow, distinct)) == [True, True, False, True]


@pytest.mark.parametrize("settings", [{}, {"max_side": 60}, {"color_threshold": 20}])
def test_the_drawn_counts_are_the_scores(settings):
    scores = vcray.score_image(photograph(), **settings)
    drawing = Drawing.of(photograph(), ScoreSettings(**settings), 512)
    assert drawing.counts == (scores.regions, scores.distinct_regions)
    assert len(np.unique(drawing.labels)) == scores.regions


def test_the_command_draws_a_row_for_each_image_that_can_be_scored(tmp_path):
    thin = encoded(np.zeros((1, 5000, 3), np.uint8))
    files = {"a.png": png(), "bad.png": b"", "in.zip": zipped({"é\n" * 200 + ".png": thin})}
    photos = write_files(tmp_path / "photos", files)
    done = call("score", photos, "--show", tmp_path / "out.png")
    assert "a.png" in done.stdout
    assert "out.png" in done.stderr
    assert Image.open(tmp_path / "out.png").height == 6 + (34 + 384 + 12) + (34 + 1 + 12)
    wrong = call("score", photos, "--show", tmp_path / "b.png", "-o", tmp_path / "run", status=2)
    assert "vcray report" in wrong.stderr


def test_a_figure_among_its_images_is_neither_drawn_nor_scored(tmp_path):
    figure = write_files(tmp_path, {"a.png": png()}) / "out.png"
    vcray.show(tmp_path, figure)
    first = figure.read_bytes()
    rows = json_rows("score", ".", "--show", "out.png", cwd=tmp_path)
    assert [row["image"] for row in rows] == ["a.png"]
    assert figure.read_bytes() == first


@pytest.mark.parametrize("name", ["figure.png", "figure.JPG"])
def test_only_an_earlier_figure_is_replaced(tmp_path, name):
    vcray.show(png(0), tmp_path / name)
    first = (tmp_path / name).read_bytes()
    vcray.show(png(1), tmp_path / name)
    assert (tmp_path / name).read_bytes() != first
    (tmp_path / name).write_bytes(png())
    with pytest.raises(VcrayError, match="is not a figure"):
        vcray.show(tmp_path / name, tmp_path / name)
    assert (tmp_path / name).read_bytes() == png()


def test_what_cannot_be_drawn_is_named(tmp_path):
    with pytest.raises(UsageError, match="up to 24 images"):
        vcray.show([png()] * 25)
    with pytest.raises(UsageError, match=r"\.png or \.jpg"):
        vcray.show(png(), tmp_path / "out.pdf")
    with pytest.raises(ImageError, match=r"empty: a\.png"):
        vcray.show(write_files(tmp_path, {"a.png": b""}))


def test_a_notebook_shows_a_result_as_the_figure_of_its_own_image(tmp_path):
    path = write_files(tmp_path, {"a.png": png()}) / "a.png"
    array = photograph().copy()
    results = [vcray.score_image(form) for form in (path, png(), array, Image.open(path))]
    for result in results:
        assert (pixels(result._repr_png_())[40:] == np.asarray(vcray.show(path))[40:]).all()
    assert pickle.loads(pickle.dumps(results[0])) == results[0]
    path.unlink()
    array[:] = 0
    assert results[0]._repr_png_() is results[2]._repr_png_() is None


def test_a_list_of_results_does_not_hold_on_to_all_its_images(monkeypatch):
    monkeypatch.setattr(notebooks, "_MOST_PIXELS", 2 * notebooks._FEWEST_PIXELS)
    arrays = [photograph(number).copy() for number in range(4)]
    results, traces = list(map(vcray.score_image, arrays)), list(map(weakref.ref, arrays))
    del arrays
    assert [trace() is not None for trace in traces] == [False, False, True, True]
    del results
    assert not any(trace() is not None for trace in traces)


def test_a_notebook_shows_a_tables_summary_and_its_two_ends_and_middle(tmp_path):
    files = {f"{number}.png": png(number) for number in range(5)}
    result = vcray.score(write_files(tmp_path, files | {"a.<b>": b""}))
    html = result._repr_html_()
    assert "Scored 5 of 5" in html
    assert "<b>" not in html
    ranked = result.table.sort_by("distinct_regions")["source"].to_pylist()
    shown = base64.b64decode(re.search(r'base64,(.*)"', html)[1])
    assert (pixels(shown) == np.asarray(vcray.show(ranked[::2]))).all()
