import math
import sys
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image

import vcray
from tests.support.commands import json_rows, run
from tests.support.pictures import encoded, photograph, png, write_files


@pytest.mark.parametrize("max_side", [640, 200])
def test_every_interface_gives_the_same_scores(tmp_path, max_side):
    path = tmp_path / "photo.jpg"
    path.write_bytes(encoded(photograph(0, 400, 500), "JPEG"))
    with Image.open(path) as image:
        pixels = np.array(image)
        forms = [path, str(path), path.read_bytes(), image, pixels, np.asfortranarray(pixels)]
        (scores,) = {vcray.score_image(form, max_side=max_side) for form in forms}
    (row,) = json_rows("score", path, "--max-side", max_side)
    assert asdict(scores).items() <= row.items()
    assert (scores.width, scores.height) == (500, 400)
    assert scores.regions >= scores.distinct_regions > 10
    assert scores.complexity == math.tanh(scores.distinct_regions / 80)


def test_scores_depend_on_neither_threads_nor_neighbours(tmp_path):
    write_files(tmp_path, {f"{number:02}.png": png(number) for number in range(40)})
    alone = [vcray.score_image(png(number)).regions for number in range(40)]
    for workers in (1, 7):
        assert vcray.score(tmp_path, workers=workers).table["regions"].to_pylist() == alone


@pytest.mark.parametrize(
    "change",
    [
        {"spatial_radius": 7},
        {"range_radius": 20},
        {"min_density": 50},
        {"size_threshold": 0},
        {"color_threshold": 15},
        {"max_side": 200},
    ],
)
def test_each_setting_has_an_effect(change):
    rgb = photograph(0, 400, 500)
    assert vcray.score_image(rgb, **change) != vcray.score_image(rgb)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1), (10, 10), (480, 640)])
@pytest.mark.parametrize("max_side", [640, 0])
def test_a_flat_colour_of_any_shape_is_one_region(shape, max_side):
    scores = vcray.score_image(encoded(np.full((*shape, 3), 90, np.uint8)), max_side=max_side)
    assert (scores.height, scores.width, scores.regions, scores.distinct_regions) == (*shape, 1, 1)


def test_a_photograph_smaller_than_one_region_is_one_region():
    assert vcray.score_image(photograph(0, 12, 12)).regions == 1


def test_fifty_megapixels_are_scaled_down_in_bounded_memory(tmp_path):
    small = Image.fromarray(photograph(0, 400, 500)).resize((640, 427))
    small.resize((8660, 5774)).save(tmp_path / "large.jpg", quality=95)
    vcray.score_image(small)  # Compiled, so that the compiler's memory is not counted.
    script = (
        "import sys, vcray; scores = vcray.score_image(sys.argv[1]);"
        "print(scores.width, scores.regions, open('/proc/self/status').read().split('VmHWM:')[1])"
    )
    done = run(script, tmp_path / "large.jpg", command=[sys.executable, "-c"])
    width, regions, peak_kb = map(int, done.stdout.split()[:3])
    assert width == 8660
    assert regions == pytest.approx(vcray.score_image(small).regions, rel=0.2)
    assert peak_kb < 600_000


def test_segment_keeps_the_size_and_leaves_the_array_alone():
    rgb = np.tile(photograph(), (1, 6, 1))
    assert vcray.segment(rgb).labels.shape == (96, 768)
    assert vcray.segment(rgb, max_side=384).labels.shape == (48, 384)
    assert rgb.flags.writeable
    np.testing.assert_array_equal(rgb, np.tile(photograph(), (1, 6, 1)))


@pytest.mark.parametrize(
    ("image", "settings", "message"),
    [
        (np.zeros((4, 4, 3)), {}, "this is float64"),
        (np.zeros((3, 40, 40), np.uint8), {}, r"shape \(3, 40, 40\)"),
        (np.zeros((0, 4, 3), np.uint8), {}, "no pixels"),
        ("missing.jpg", {}, "there is no file"),
        (b"<html>", {}, "not an image"),
        (photograph(), {"spatial_radius": 0}, "spatial-radius"),
        (photograph(), {"range_radius": math.nan}, "range-radius"),
        (photograph(), {"radius": 3}, "radius"),
        (photograph(), {"segmenter": "pymeanshift"}, "make reference"),
    ],
)
def test_bad_input_is_named(image, settings, message):
    with pytest.raises(vcray.VcrayError, match=message):
        vcray.score_image(image, **settings)
