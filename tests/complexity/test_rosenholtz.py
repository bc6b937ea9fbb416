"""Feature congestion and subband entropy, against visual-clutter 1.0.7."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from skimage import data as samples

from vcray.complexity.metrics import find_metric
from vcray.complexity.metrics.feature_congestion import congestion_map
from vcray.complexity.pixels import Pixels

BOTH = ("feature_congestion", "subband_entropy")
BLANK = (0.0007 * 0.1 * 0.05) ** (1 / 3) / 0.2088 + 0.001**0.5 / 0.0269  # The noise alone.


def score(metric, rgb):
    return np.mean(find_metric(metric).measure(Pixels(rgb, 0)))


def white_page():
    page = np.full((201, 303, 3), 255, np.uint8)
    page[20:60, 30:200] = (20, 60, 200)
    page[100:180:8, 30:270] = 0
    return page


@pytest.mark.parametrize("metric", BOTH)
def test_every_reference_image_is_within_a_thousandth(data, metric):
    rows = list(csv.DictReader((data / "reference-clutter.csv").read_text().splitlines()))
    ours = [score(metric, Image.open(data / row["image"]).convert("RGB")) for row in rows]
    assert len(ours) == 30
    assert ours == pytest.approx([float(row[metric]) for row in rows], rel=0.001)


@pytest.mark.parametrize(
    ("image", "theirs"),
    [
        (lambda: samples.chelsea()[:151, :227], (2.7271, 3.2183)),
        (lambda: np.dstack([samples.text()[:, :200]] * 3), (3.0602, 2.9283)),
        (lambda: samples.astronaut()[:65, 200:267], (4.8696, 2.7678)),
        (white_page, (6.5774, 2.2545)),
    ],
    ids=["odd sides", "grey", "small", "white page"],
)
def test_other_kinds_of_image_score_as_in_visual_clutter(image, theirs):
    assert score(BOTH[0], image()) == pytest.approx(theirs[0], rel=0.001)
    assert score(BOTH[1], image()) == pytest.approx(theirs[1], rel=0.015)


@pytest.mark.parametrize("color", [(0, 0, 0), (255, 255, 255), (250, 240, 10)])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (97, 130)])
def test_a_blank_image_has_the_lowest_scores_whatever_its_colour(shape, color):
    blank = np.full((*shape, 3), color, np.uint8)
    assert score("feature_congestion", blank) == pytest.approx(BLANK, rel=0.001)
    assert score("subband_entropy", blank) == 0


@given(array_shapes(min_dims=2, max_dims=2, max_side=20).flatmap(lambda s: arrays("u1", (*s, 3))))
def test_no_image_scores_below_a_blank_one_or_differs_from_its_transpose(rgb):
    congestion = score("feature_congestion", rgb)
    assert congestion >= BLANK * 0.999
    assert score("feature_congestion", rgb.swapaxes(0, 1)) == pytest.approx(congestion, rel=0.001)
    assert 0 <= score("subband_entropy", rgb) <= np.log(20)


def test_the_map_is_high_where_the_clutter_is():
    canvas = np.full((300, 400, 3), 128, np.uint8)
    canvas[200:280, 40:120] = samples.astronaut()[300:380, 130:210]
    congestion = congestion_map(Pixels(canvas, 0))
    row, column = np.unravel_index(congestion.argmax(), congestion.shape)
    assert congestion.shape == (300, 400)
    assert 200 <= row < 280
    assert 40 <= column < 120
    assert congestion[:50, 300:] == pytest.approx(BLANK, rel=0.001)
