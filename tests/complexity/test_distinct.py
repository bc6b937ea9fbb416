import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, rgb2lab

from vcray.complexity.ciede2000 import ciede2000, srgb_to_lab
from vcray.complexity.distinct import distinct_regions

chroma = st.one_of(st.just(0.0), st.integers(-128_000, 128_000).map(lambda n: n / 1000))
lab = st.tuples(st.floats(0, 100), chroma, chroma).map(np.array)


@settings(max_examples=1000)
@given(lab, lab)
@example(np.array([50.0, 30, -0.5]), np.array([55.0, 28, 0.7]))  # Either side of hue 0.
@example(np.array([50.0, 0, 0]), np.array([60.0, -1, -20]))  # A grey and a blue.
def test_ciede2000_matches_scikit_image(first, second):
    # The formula jumps where two hues are exactly opposite, and rounding picks the side.
    if first[1] * second[2] != first[2] * second[1] or first[1:] @ second[1:] >= 0:
        assert ciede2000(first, second) == pytest.approx(deltaE_ciede2000(first, second), abs=1e-4)


def test_ciede2000_matches_scikit_image_all_round_the_hue_circle():
    hues = np.radians(np.arange(0, 360, 7))
    colors = np.stack([40 + 3 * hues, 35 * np.cos(hues), 35 * np.sin(hues)], axis=1)
    ours = [[ciede2000(a, b) for b in colors] for a in colors]
    theirs = deltaE_ciede2000(*np.broadcast_arrays(colors[:, None], colors[None]))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_lab_matches_scikit_image():
    rgb = np.random.default_rng(0).integers(0, 256, (2000, 3), np.uint8)
    # The two round sRGB's primaries differently.
    np.testing.assert_allclose(srgb_to_lab(rgb), rgb2lab(rgb), atol=0.03)


def test_one_kept_region_must_match_in_both_size_and_colour():
    red, blue = [200, 0, 0], [0, 0, 200]
    sizes, colors = np.array([50, 10, 10, 12]), np.array([red, blue, red, red], np.uint8)
    assert distinct_regions(sizes, colors, 0.05, 4.0).tolist() == [True, True, True, False]


@given(st.integers(0, 2**32 - 1), st.floats(0, 0.1), st.floats(0, 12))
def test_distinct_regions_are_those_of_a_plain_search(seed, size_threshold, color_threshold):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 30, 40) ** 3
    colors = (random.integers(0, 220) + random.integers(0, 36, (40, 3))).astype(np.uint8)
    lab, kept = srgb_to_lab(colors), []
    for region in range(40):
        like_in_size = abs(sizes[kept] - sizes[region]) / sizes.sum() <= size_threshold
        like_in_color = [deltaE_ciede2000(lab[region], lab[k]) <= color_threshold for k in kept]
        if not any(a and b for a, b in zip(like_in_size, like_in_color, strict=True)):
            kept.append(region)
    found = distinct_regions(sizes, colors, size_threshold, color_threshold)
    assert np.flatnonzero(found).tolist() == kept
