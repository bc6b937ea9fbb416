import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import vcray
from tests.complexity import plain
from tests.support.pictures import photograph
from vcray.complexity.meanshift.canvas import FAR, Canvas
from vcray.complexity.meanshift.filtering import filter_pixels
from vcray.complexity.meanshift.labeling import label_regions
from vcray.complexity.meanshift.luv import luv_to_rgb, rgb_to_luv
from vcray.complexity.meanshift.merging import merge_regions
from vcray.complexity.meanshift.points import BATCH, PITCH, TILE_ROWS, Image, Y, new_batch
from vcray.complexity.meanshift.window import _measure_rows

sides = st.integers(1, 40)
seeds = st.integers(0, 2**32 - 1)


def on_canvas(colors, blank, radius=3):
    canvas = Canvas.around(*colors.shape[:2], radius)
    planes, spare = canvas.blank_planes(blank, np.nan)
    for plane, channel in zip(planes, np.moveaxis(colors, -1, 0), strict=True):
        canvas.crop(plane)[:] = channel
    return canvas, planes, spare


def off_canvas(canvas, planes):
    return np.dstack([canvas.crop(plane) for plane in planes]).astype(float)


def test_luv_matches_the_formula_and_comes_back_to_the_same_rgb():
    levels = np.r_[0:8, 8:256:13]
    rgb = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(len(levels), -1, 3)
    canvas, planes, _ = on_canvas(np.zeros(rgb.shape), FAR)
    rgb_to_luv(rgb.astype(np.uint8).reshape(len(rgb), -1), planes, canvas)
    luv = off_canvas(canvas, planes)
    np.testing.assert_allclose(luv, plain.luv(rgb), atol=1e-3)
    np.testing.assert_array_equal(luv_to_rgb(luv.reshape(-1, 3)), rgb.reshape(-1, 3))


@pytest.mark.parametrize(
    ("radius", "reach", "height", "width"),
    [
        (3, 10, 40, 61),
        (3, 10, 70, 2),
        (3, 25, 1, 90),
        (1, 10, 20, 20),
        (2, 6.5, 30, 33),
        (4, 10, 30, 33),
        (5, 15, 30, 33),
        (11, 8, 30, 33),
    ],
)
def test_the_filter_finds_the_modes_that_brute_force_does(radius, reach, height, width):
    colors = plain.luv(photograph(radius, height, width))
    canvas, planes, out = on_canvas(colors, FAR, radius)
    filter_pixels(planes, out, canvas, radius, float(reach))
    errors = abs(off_canvas(canvas, out) - plain.filtered(colors, radius, reach)).max(-1)
    # A pixel on the very edge of a window may fall either side of it in float32.
    assert np.mean(errors < 1e-3) > 0.97


@numba.njit
def room_in_rows(image, y, top):
    batch = new_batch()
    for i in range(len(y)):
        batch.points[Y + i] = y[i]
    _measure_rows(image, batch, len(y), top)
    return batch.room


@pytest.mark.parametrize("radius", [1, 2, 3, 5, 10, 100])
def test_the_room_in_a_row_ends_at_the_very_float_that_reaches_the_edge(radius):
    def is_inside(dx_squared, dy):
        return (dx_squared + dy.astype(float) ** 2).astype(np.float32) < radius**2

    fractions = [part / count for count in range(1, 64) for part in range(count)]
    y = np.array(fractions[:BATCH], np.float32)
    canvas, planes, _ = on_canvas(np.zeros((1, 1, 3)), FAR, radius)
    for top in range(1 - radius, radius + 1, TILE_ROWS):
        room = room_in_rows(Image(planes, canvas, radius, np.float32(1)), y, top)
        room = room.reshape(TILE_ROWS, PITCH)[:, : len(y)]
        dy = np.arange(top, top + TILE_ROWS, dtype=np.float32)[:, None] - y
        assert not is_inside(room.clip(0), dy).any()
        assert is_inside(np.nextafter(room, np.float32(0)), dy)[room > 0].all()


@given(sides, sides, seeds, st.sampled_from([0.3, 1, 4, 15]), st.sampled_from([0, 2, 20, 300]))
def test_regions_are_those_of_the_plain_steps(height, width, seed, roughness, min_density):
    random = np.random.default_rng(seed)
    modes = random.normal([80, 0, 0], roughness, (height, width, 3)).astype(np.float32)
    canvas, planes, _ = on_canvas(modes, np.nan)
    labels = label_regions(planes, canvas, 5.0)
    totals = merge_regions(labels, planes, canvas, 5.0, min_density)[1:]
    expected, colors = plain.regions(modes.astype(float), 10, min_density)
    np.testing.assert_array_equal(canvas.crop(labels) - 1, expected)
    np.testing.assert_allclose(totals[:, :3] / totals[:, 3:], colors, atol=1e-6)


@given(sides, sides, seeds, st.integers(1, 9), st.integers(0, 400))
def test_regions_are_connected_large_enough_and_in_raster_order(height, width, seed, radius, least):
    rgb = photograph(seed % 50, height, width)
    regions = vcray.segment(rgb, spatial_radius=radius, min_density=least)
    numbers, firsts, sizes = np.unique(regions.labels, return_index=True, return_counts=True)
    assert regions.labels.shape == (height, width)
    assert numbers.tolist() == list(range(len(regions.colors)))
    assert sizes.tolist() == regions.sizes.tolist()
    assert (np.diff(firsts) > 0).all()
    assert len(sizes) == 1 or sizes.min() >= least
    assert all(ndimage.label(regions.labels == n, np.ones((3, 3)))[1] == 1 for n in numbers)


def test_patches_of_flat_colour_come_back_as_they_were():
    palette = np.array([[255, 0, 0], [0, 0, 0], [255, 255, 255], [20, 140, 220]], np.uint8)
    layout = np.kron([[0, 1], [2, 3]], np.ones((20, 30), int))
    regions = vcray.segment(palette[layout])
    np.testing.assert_array_equal(regions.labels, layout)
    np.testing.assert_array_equal(regions.colors, palette)
