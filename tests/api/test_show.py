import base64
import io
import pickle
import re
import weakref

import numpy as np
import pytest
from PIL import Image, ImageColor

import vcray
from tests.support.commands import call, json_rows
from tests.support.heads import own_head
from tests.support.pictures import encoded, photograph, png, write_files, zipped
from vcray.api import notebooks, showing
from vcray.complexity.drawing import Drawing, for_drawing, scales_of
from vcray.complexity.heatmap import COLORS, heatmap
from vcray.complexity.metrics import find_metric
from vcray.complexity.settings import ScoreSettings
from vcray.errors import ImageError, UsageError, VcrayError
from vcray.pipelines.score.scorers import make_scorer
from vcray.reports.panels import panels_of, room_for_each

RED, BLUE, PAPER = (200, 30, 30), (30, 30, 200), (240, 240, 240)
CENTRES = (48, 128, 208)
SCALE = find_metric("perceived").scale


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


def middles(figure):
    """In each panel of `three_squares`, the colour of the paper and of each square."""
    return [
        [figure.getpixel((left + 2 * x, 200)) for x in (5, *CENTRES)]
        for left in range(16, figure.width, 512 + 16)
    ]


def test_the_panels_are_the_image_its_map_its_distinct_regions_and_all_regions():
    image, heat, distinct, regions = middles(vcray.show(three_squares()))
    assert image == [PAPER, RED, RED, BLUE]
    drawn = heatmap(Image.fromarray(three_squares()), vcray.score_image(three_squares()).map, SCALE)
    np.testing.assert_allclose(heat, [drawn.getpixel((x, 65)) for x in (5, *CENTRES)], atol=12)
    assert list(map(is_yellow, distinct)) == [True, True, False, True]
    np.testing.assert_allclose(regions, image, atol=2)


def test_a_figure_has_the_panels_of_the_metrics_that_were_asked_for():
    def shown(**settings):
        return middles(vcray.show(three_squares(), **settings))

    image, heat, distinct, regions = shown()
    assert shown(only="perceived") == [image, heat]
    assert shown(only="distinct_regions") == [image, distinct, regions]
    assert shown(only="edge_density") == [image]
    _, congestion = shown(only="feature_congestion")
    assert shown(metric="feature_congestion") == [image, heat, congestion, distinct, regions]


def test_the_titles_give_the_scores_and_what_they_mean(tmp_path, monkeypatch):
    def titles(picture, **settings):
        rows = []
        monkeypatch.setattr(showing, "figure_of", rows.extend)
        vcray.show(picture, **settings)
        return [f"{panel.title}: {panel.subtitle}" for panel in rows[0]]

    scores = vcray.score_image(photograph())
    meaning = make_scorer(ScoreSettings()).reference.meaning(scores.perceived)
    assert titles(photograph())[1:3] == [
        f"perceived {scores.perceived:.3f}: {meaning}",
        f"{scores.distinct_regions} distinct regions: complexity {scores.complexity:.3f}",
    ]
    assert "busier" not in str(titles(photograph(), head=own_head(tmp_path)))
    assert titles(photograph()[..., 0])[2].endswith("too few, since the image is grey")


def test_dinov2_has_a_score_and_its_meaning_but_no_map():
    scorer = for_drawing(make_scorer(ScoreSettings(head="dinov2")))
    drawing = Drawing.of(photograph(), scorer, room_for_each(1))
    drawing.scores["perceived"] = scorer.reference.percentiles[80]
    image, _, _ = panels_of("a", drawing, scales_of(scorer), scorer.reference)
    assert image.subtitle.endswith(", busier than 80% of photographs")


def test_the_map_has_a_legend_with_the_whole_scale():
    figure = np.asarray(vcray.show(three_squares(), only="perceived"))
    bar = figure[8 + 62 + 256 + 12, 16 + 512 + 16 : -16]
    stops = bar[np.linspace(0, 511, len(COLORS)).astype(int)]
    np.testing.assert_allclose(stops, list(map(ImageColor.getrgb, COLORS)), atol=4)


def test_a_figure_of_the_most_and_longest_pages_fits_in_a_jpeg_file(tmp_path):
    vcray.show([np.zeros((1000, 40, 3), np.uint8)] * 24, tmp_path / "a.jpg", only="edge_density")
    assert 24 * 1000 < Image.open(tmp_path / "a.jpg").height < 65_500


def test_the_command_draws_a_row_for_each_image_that_can_be_scored(tmp_path):
    thin = encoded(np.zeros((1, 5000, 3), np.uint8))
    files = {"a.png": png(), "bad.png": b"", "in.zip": zipped({"é\n" * 200 + ".png": thin})}
    photos = write_files(tmp_path / "photos", files)
    done = call("score", photos, "--show", tmp_path / "out.png")
    assert "a.png" in done.stdout
    assert "out.png" in done.stderr
    photo, panorama = 62 + 384 + 40 + 16, 4 * (62 + 1 + 16) + 2 * 40
    assert Image.open(tmp_path / "out.png").height == 8 + photo + panorama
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
    ranked = result.table.sort_by("perceived")["source"].to_pylist()
    shown = base64.b64decode(re.search(r'base64,(.*)"', html)[1])
    assert (pixels(shown) == np.asarray(vcray.show(ranked[::2]))).all()


@pytest.mark.parametrize("only", ["perceived", "distinct_regions"])
def test_a_notebook_shows_the_one_score_that_it_has(tmp_path, only):
    path = write_files(tmp_path, {"a.png": png()}) / "a.png"
    expected = np.asarray(vcray.show(path, only=only))
    assert (pixels(vcray.score(path, only=only)._repr_png_()) == expected).all()
    assert (pixels(vcray.score_image(path, only=only)._repr_png_())[40:] == expected[40:]).all()


def test_a_notebook_draws_a_run_with_the_runs_own_head(shared_ray, tmp_path):
    photos, head = write_files(tmp_path / "in", {"a.png": png()}), own_head(tmp_path)
    vcray.score(photos, tmp_path / "run", head=head)
    again = vcray.score(photos, tmp_path / "run")
    assert (pixels(again._repr_png_()) == np.asarray(vcray.show(photos, head=head))).all()
