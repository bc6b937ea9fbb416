"""Luminance, contrast and colourfulness, against their definitions."""

import numpy as np
import pytest
from PIL import Image, ImageStat
from skimage import data as samples

from vcray.complexity.metrics import find_metric
from vcray.complexity.pixels import Pixels


def score(metric, rgb):
    return find_metric(metric).measure(Pixels(rgb, 0))


def test_luminance_and_contrast_are_the_mean_and_spread_of_pillows_grey_image():
    grey = ImageStat.Stat(Image.fromarray(samples.coffee()).convert("L"))
    assert score("luminance", samples.coffee()) == pytest.approx(grey.mean[0] / 255, abs=1e-4)
    assert score("contrast", samples.coffee()) == pytest.approx(grey.stddev[0] / 255, abs=1e-4)


def test_half_black_and_half_white_has_the_highest_contrast_and_no_colour():
    halves = np.uint8([[[0] * 3, [255] * 3]])
    scores = [score(name, halves) for name in ("luminance", "contrast", "colorfulness")]
    assert scores == [0.5, 0.5, 0]


def test_colorfulness_follows_hasler_and_susstrunks_formula():
    red, green, blue = np.moveaxis(samples.coffee().astype(float), 2, 0)
    rg, yb = red - green, (red + green) / 2 - blue
    expected = np.hypot(rg.std(), yb.std()) + 0.3 * np.hypot(rg.mean(), yb.mean())
    assert score("colorfulness", samples.coffee()) == pytest.approx(expected)
