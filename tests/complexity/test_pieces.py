"""A long page scores as its screens do."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vcray
from tests.support.pictures import encoded, photograph
from tests.support.ratings import boxes
from vcray.api.pictures import picture_of
from vcray.complexity.metrics import find_metric, metric_names
from vcray.complexity.pieces import is_cut, piece_boxes
from vcray.complexity.pixels import as_image

LIGHT = [name for name in metric_names() if not find_metric(name).network]


def screen(picture):
    return np.asarray(as_image(picture_of(picture)).resize((1440, 900)))


@pytest.mark.parametrize(
    ("size", "max_side", "count"),
    [
        ((1440, 3599), 640, 1),
        ((1440, 3600), 640, 4),
        ((1440, 9000), 640, 10),
        ((1440, 9000), 0, 1),
        ((1440, 9000), 9000, 1),
        ((640, 100), 640, 1),
        ((8000, 1000), 640, 5),
        ((400, 60_000), 640, 64),
    ],
)
def test_only_a_long_image_that_is_scaled_down_is_cut(size, max_side, count):
    assert len(piece_boxes(*size, max_side)) == count
    assert is_cut([size[0], 1], [size[1], 1], max_side).tolist() == [count > 1, False]


@given(st.integers(1, 3000), st.floats(2.5, 300), st.booleans())
def test_pieces_are_equal_and_cover_the_image(short, ratio, is_tall):
    long = math.ceil(short * ratio)
    found = np.array(piece_boxes(*((short, long) if is_tall else (long, short)), 1))
    starts, ends = found[:, [1, 3] if is_tall else [0, 2]].T
    assert (found[:, [0, 2] if is_tall else [1, 3]] == [0, short]).all()
    assert (starts[0], ends[-1], np.ptp(ends - starts)) == (0, long, 0)
    assert set(ends[:-1] - starts[1:]) <= {0, 1}


def test_pages_of_like_screens_score_as_one_screen_by_every_metric():
    one = screen(photograph(0, 250, 400))
    expected = vcray.score_image(one, metric=LIGHT)
    for page in (np.tile(one, (4, 1, 1)), encoded(np.tile(one, (10, 1, 1)), "BMP")):
        scores = vcray.score_image(page, metric=LIGHT)
        assert scores.metrics == pytest.approx(expected.metrics)
        assert scores.distinct_regions == expected.distinct_regions > 50


@pytest.mark.parametrize(("axis", "head"), [(0, ()), (1, ()), (0, "dinov2")])
def test_each_score_is_the_mean_of_the_pieces(axis, head):
    screens = [screen(boxes(0, count)) for count in (0, 0, 9, 30, 90)]
    alone = [vcray.score_image(one, head=head) for one in screens]
    whole = vcray.score_image(np.concatenate(screens, axis), head=head)
    assert (whole.height, whole.width) == np.concatenate(screens, axis).shape[:2]
    assert whole.regions == round(np.mean([one.regions for one in alone]))
    assert whole.distinct_regions == round(np.mean([one.distinct_regions for one in alone]))
    assert whole.complexity == math.tanh(whole.distinct_regions / 80)
    assert whole.perceived == pytest.approx(np.mean([one.perceived for one in alone]), abs=2e-3)
    if not head:
        assert 1 / (1 + math.exp(-whole.map.mean())) == pytest.approx(whole.perceived, abs=1e-5)
        assert np.ptp(whole.map - np.concatenate([one.map for one in alone], axis)) < 1e-5
