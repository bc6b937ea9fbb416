"""What the gallery draws for each kind of score run."""

import base64
import io
import re
import sys

import numpy as np
import pytest
from PIL import Image

import vcray
from tests.pipelines.runs import first_release_run
from tests.support.browser import opened
from tests.support.commands import run
from tests.support.heads import own_head
from tests.support.pictures import encoded, photograph, png, write_files
from tests.support.stored_runs import scored_run, store_scores
from vcray.complexity.drawing import Drawing, Room
from vcray.complexity.settings import ScoreSettings
from vcray.pipelines.score.scorers import make_scorer


@pytest.fixture
def photos(tmp_path):
    return write_files(tmp_path / "photos", {"a.png": png(1)})


def html_of(folder):
    vcray.report(folder)
    return (folder / "_report.html").read_text()


def first_tile(html):
    tile = re.search(r'<div class="views".*?</div>', html, re.DOTALL)[0]
    found = re.findall(r'<img class="(\w+)" src="[^,]*,([^"]*)"', tile)
    return {view: Image.open(io.BytesIO(base64.b64decode(content))) for view, content in found}


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other)).mean()


def test_the_gallery_draws_with_the_runs_own_head_and_settings(photos, tmp_path):
    def views(**settings):
        drawing = Drawing.of(
            photograph(1), make_scorer(ScoreSettings(**settings)), Room(*[400] * 3)
        )
        return drawing.maps["perceived"], drawing.regions.overlay(drawing.image)

    settings = {"head": own_head(tmp_path), "min_density": 30}
    folder, own = scored_run(tmp_path / "run", photos, **settings), views(**settings)
    settings["head"].unlink()
    _, *shown = first_tile(html := html_of(folder)).values()
    for picture, right, usual in zip(shown, own, views(), strict=True):
        assert difference(picture, right) < difference(picture, usual) / 2
    assert "usier than" not in html


def test_a_run_that_has_lost_its_head_gets_no_map(photos, tmp_path, capsys):
    folder = scored_run(tmp_path / "run", photos, head=own_head(tmp_path))
    own_head(tmp_path, shift=1).rename(folder / "_head-perceived.json")
    assert list(first_tile(html_of(folder))) == ["image", "distinct_regions"]
    assert "perceived is not drawn" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("only", "views"),
    [
        ("perceived", ["image", "perceived"]),
        ("distinct_regions", ["image", "distinct_regions"]),
        ("feature_congestion", ["image", "feature_congestion"]),
        ("edge_density", ["image"]),
    ],
)
def test_a_run_with_one_metric_goes_by_it(photos, tmp_path, only, views):
    html = html_of(scored_run(tmp_path / "run", photos, only=only))
    assert list(first_tile(html)) == views
    assert f"{only.replace('_', ' ')} at the median" in html
    assert ("--metric perceived" in html) == ("usier than" not in html) == (only != "perceived")
    assert ('class="scale"' in html) == (only in {"perceived", "feature_congestion"})


def test_a_run_of_the_first_release_goes_by_its_count_and_names_the_way_to_more(photos, tmp_path):
    write_files(photos, {"page.png": encoded(np.concatenate([photograph()] * 8))})
    html = html_of(first_release_run(photos, tmp_path / "run"))
    assert list(first_tile(html)) == ["image", "distinct_regions"]
    assert "--metric perceived" in html
    assert html.count("0.1.0 scored it whole") == 1


def test_a_run_of_dinov2_has_no_map_and_a_reference_of_its_own(photos, tmp_path):
    reference = make_scorer(ScoreSettings(head="dinov2")).reference
    table = vcray.score(photos).table.drop_columns("perceived")
    table = table.append_column("perceived", [[reference.percentiles[30]]])
    html = html_of(store_scores(tmp_path / "run", table, head="dinov2"))
    assert list(first_tile(html)) == ["image", "distinct_regions"]
    assert "busier than 30% of photographs" in html


def test_with_only_perceived_nothing_loads_the_mean_shift(photos, tmp_path):
    folder = scored_run(tmp_path / "run", photos, only="perceived")
    program = (
        "import sys, vcray; photos, folder = sys.argv[1:]; vcray.report(folder); "
        "assert vcray.score(photos, only='perceived')._repr_png_(); "
        "vcray.show(photos, only='perceived'); print({'numba', 'torch'} & set(sys.modules))"
    )
    assert run("-c", program, photos, folder, command=[sys.executable]).stdout == "set()\n"


def test_a_long_page_is_shown_at_a_legible_width_and_scrolls_to_its_end(tmp_path):
    page = np.concatenate([photograph(number, 200, 400) for number in range(10)])
    folder = scored_run(tmp_path / "run", write_files(tmp_path / "in", {"a.png": encoded(page)}))
    assert [view.size for view in first_tile(html_of(folder)).values()] == [(400, 2000)] * 3
    with opened(folder / "_report.html") as shown:
        frame = shown.locator(".views").first
        boxes = [view.bounding_box() for view in frame.locator("img").all()]
        assert len({box["y"] for box in boxes}) == 1
        assert all(box["height"] > 4.9 * box["width"] > 1500 for box in boxes)
        assert frame.evaluate("e => e.scrollHeight") >= boxes[0]["height"] - 1 > 2 * 600
        assert frame.bounding_box()["height"] <= 600
