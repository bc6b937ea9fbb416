from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageColor

import vcray
from tests.support.pictures import photograph
from vcray.complexity.drawing import Drawing, Room
from vcray.complexity.heatmap import COLORS, heatmap
from vcray.complexity.metric import MapScale
from vcray.complexity.settings import ScoreSettings
from vcray.pipelines.score.scorers import make_scorer

ROOM, SCALE = Room(512, 2048, 8192), MapScale(0, 6, {})
PALETTE = np.array([ImageColor.getrgb(color) for color in COLORS], float)


def drawn(picture, room=ROOM, **settings):
    return Drawing.of(picture, make_scorer(ScoreSettings(**settings)), room)


def nearest_color(pixel):
    """By hue alone, as the image makes a colour lighter or darker."""
    return int((PALETTE - pixel).std(axis=1).argmin())


def long_page():
    """Five screens, of which only the fourth has anything on it."""
    page = np.full((1000, 320, 3), 255, np.uint8)
    page[620:780, 40:280] = photograph(0, 160, 240)
    return page


@pytest.mark.parametrize("paper", [0, 128, 255])
def test_a_value_has_its_colour_whatever_the_image_and_the_rest_of_the_map(paper):
    image = Image.new("RGB", (210, 20), (paper,) * 3)
    for values, expected in [(range(7), range(7)), ([3] * 7, [3] * 7), ([-9] * 7, [0] * 7)]:
        pixels = np.asarray(heatmap(image, np.array([values], np.float32), SCALE))
        assert [nearest_color(pixels[10, 15 + 30 * n]) for n in range(7)] == list(expected)


def test_text_can_be_read_through_any_colour():
    page = np.full((40, 210, 3), 255, np.uint8)
    page[20] = 0
    pixels = np.asarray(heatmap(Image.fromarray(page), np.arange(7.0)[None], SCALE).convert("L"))
    assert (pixels[18].astype(int) - pixels[20] > 40).all()


@pytest.mark.parametrize("settings", [{}, {"max_side": 60}, {"color_threshold": 20}])
def test_the_drawn_scores_are_the_scores(settings):
    scores = vcray.score_image(photograph(), **settings)
    drawing = drawn(photograph(), **settings)
    assert drawing.scores == vars(scores)
    assert len(np.unique(drawing.regions.labels)) == scores.regions


@pytest.mark.parametrize("is_panorama", [False, True])
def test_a_long_image_is_drawn_whole_and_piece_by_piece(is_panorama):
    def turned(array):
        return np.asarray(array).swapaxes(0, 1) if is_panorama else np.asarray(array)

    picture = turned(long_page()).copy()
    drawing = drawn(picture)
    assert drawing.scores == vars(vcray.score_image(picture))
    assert sorted(drawing.image.size)[0] >= 320
    assert drawing.maps["perceived"].size == drawing.image.size

    darkness = 255 - turned(drawing.maps["perceived"].convert("L")).mean(axis=1)
    assert 0.6 < darkness.argmax() / len(darkness) < 0.8
    starts = np.linspace(0, 1000, drawing.pieces + 1).astype(int)
    pieces = [turned(turned(picture)[top:end]) for top, end in pairwise(starts)]
    each = [vcray.score_image(piece).regions for piece in pieces]
    shown = np.array_split(turned(drawing.regions.labels), drawing.pieces)
    assert [len(np.unique(labels)) for labels in shown] == each
    assert len(np.unique(drawing.regions.labels)) == sum(each)


def test_a_page_that_is_longer_than_its_room_is_made_narrower():
    assert drawn(long_page(), Room(512, 2048, 500)).image.size == (160, 500)
