"""What the shipped network has to show, on images that it has not learnt from."""

import os
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data as samples

import vcray
from network.gathering import file_of, split_ratings
from tests.support.browser import opened
from tests.support.pictures import encoded
from vcray.complexity.learned.fingerprints import fingerprint, is_among
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.learned.small import SIDE, squeezed
from vcray.complexity.pixels import Pixels

SAVOIAS = ["Scenes", "Objects", "Interior Design", "Art", "Suprematism"]
COPIES = {
    "grey": lambda image: image.convert("L"),
    "half size": lambda image: image.resize((image.width // 2, image.height // 2)),
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "JPEG of quality 30": lambda image: encoded(image, "JPEG", quality=30),
}
SENTENCE = "The ferry leaves the north quay at seven, and the walk along the cliffs takes an hour. "
PAGES = {
    "blank": "",
    "text": "<article style='width:760px;margin:40px auto;font:18px/1.5 serif'>"
    + f"<p>{SENTENCE * 6}</p>" * 6,
    "landing": "<nav style='padding:24px;font:16px sans-serif'><b>Harbour</b> &emsp; Prices &emsp; "
    "Sign in</nav><main style='text-align:center;margin-top:200px;font:20px sans-serif'>"
    "<h1 style='font-size:56px'>Book a boat in a minute</h1><p>No queues and no paper.</p>"
    "<button style='background:#25d;color:#fff;border:0;padding:16px 40px'>Start</button>",
    "links": "<div style='columns:7;font:13px sans-serif'>"
    + "".join(f"<a href=#>{SENTENCE[n * 7 % 55 :][: 14 + n % 15]}</a><br>" for n in range(350)),
}


def scored(image):
    return vcray.score_image(image, only="perceived")


def perceived(image):
    return scored(image).perceived


def blank(color, height=300, width=400):
    return np.full((height, width, 3), color, np.uint8)


@pytest.fixture(scope="module")
def photographs(data):
    return [Image.open(file).convert("RGB") for file in sorted(data.glob("coco-mini/**/*.jpg"))]


@pytest.fixture(scope="module")
def originals(photographs):
    return np.array([perceived(image) for image in photographs])


@pytest.fixture(scope="module")
def fifth(data):
    """Each test image, and its score."""
    return [(image, perceived(file_of(image))) for image in split_ratings(data)[1]]


def test_it_agrees_with_people_on_the_test_fifth(fifth):
    """The goal of .90 on SAVOIAS is missed: docs/network.md has the figures."""

    def pearson(category, scores=fifth):
        pairs = [(image.value, score) for image, score in scores if image.category == category]
        return np.corrcoef(np.transpose(pairs))[0, 1]

    counts = [(image, vcray.score_image(file_of(image)).distinct_regions) for image, _ in fifth]
    assert all(pearson(category) > pearson(category, counts) for category in SAVOIAS)
    assert np.mean([pearson(category) for category in SAVOIAS]) > 0.86  # As that page has it.
    assert pearson("multipic") >= 0.82
    assert pearson("patterns") >= 0.88


def test_it_has_learnt_from_no_rated_copy_of_a_test_image(fifth, photographs):
    images = [*photographs, *(Image.open(file_of(image)).convert("RGB") for image, _ in fifth)]
    marks = [fingerprint(Pixels(np.asarray(image), 0)) for image in images]
    learnt = shipped_head("perceived").fingerprints
    assert len(learnt) > 1000
    assert not is_among(marks, learnt).any()


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_scores_as_the_original_does(photographs, originals, copy):
    copies = np.array([perceived(COPIES[copy](image)) for image in photographs])
    assert np.corrcoef(originals, copies)[0, 1] >= 0.97
    assert abs(copies.mean() - originals.mean()) < 0.15 * originals.std()


@given(color=st.tuples(*[st.integers(0, 255)] * 3))
def test_a_blank_image_scores_below_every_photograph_and_drawing(originals, fifth, color):
    assert perceived(blank(color)) < min(*originals, *(score for _, score in fifth))


def test_web_pages_are_in_order(tmp_path):
    scores, start = {}, tmp_path / "start.html"
    start.write_text("")
    with opened(start, width=1440) as page:
        for name, html in PAGES.items():
            page.set_content(html)
            scores[name] = perceived(page.screenshot())
    assert scores["text"] > scores["blank"] + 0.25
    assert scores["links"] > scores["landing"] + 0.2
    assert scores["landing"] > scores["blank"]


@pytest.mark.parametrize("seed", range(10))
def test_a_scene_does_not_fall_as_clip_art_is_added(data, seed):
    chance, folder = np.random.default_rng(seed), data / "abstract-scenes/Pngs"
    scene = Image.open(folder / "background.png").convert("RGB")
    scores = [perceived(scene)]
    pieces = chance.choice(sorted(folder.glob("*s.png")), 12)
    for cell, file in zip(chance.permutation(12), pieces, strict=True):  # None hides another.
        piece = Image.open(file).convert("RGBA")
        piece.thumbnail((120, 130))
        scene.paste(piece, (125 * (cell % 4), 133 * (cell // 4)), piece)
        scores.append(perceived(scene))
    assert np.diff(scores).min() >= 0
    assert scores[-1] > scores[0] + 0.15


@given(
    left=st.integers(0, 640),
    top=st.integers(0, 440),
    paper=st.sampled_from([255, 0, 128, (250, 240, 200), (30, 90, 200)]),
)
def test_the_maps_peak_lies_in_a_photograph_pasted_on_a_blank_canvas(left, top, paper):
    canvas = blank(paper, 600, 800)
    canvas[top : top + 160, left : left + 160] = samples.astronaut()[192::2, :320:2]
    heat = scored(canvas).map
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    assert top <= (row + 0.5) * 600 / heat.shape[0] <= top + 160
    assert left <= (column + 0.5) * 800 / heat.shape[1] <= left + 160


@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (700, 700), (3001, 1999)])
def test_squeezing_keeps_the_brightness_of_fine_stripes(size):
    stripes = blank(0, *size)
    stripes[:, ::3] = 255
    square = squeezed(stripes)
    assert square.shape == (SIDE, SIDE, 3)
    assert square.mean() == pytest.approx(stripes.mean(), abs=2)


def test_the_network_is_under_six_megabytes():
    assert len((files("vcray.complexity.learned") / "small.onnx").read_bytes()) < 6e6


def test_it_scores_after_a_fork_with_no_torch_and_leaves_no_telemetry(tmp_path):
    """With its telemetry on, ONNX Runtime stores an identifier in the home folder."""
    program = """
import multiprocessing, sys, numpy, vcray
image = numpy.random.default_rng(0).integers(256, size=(1500, 2000, 3), dtype="u1")
def score(_): return vcray.score_image(image, only="perceived").perceived
first = score(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(score, range(4)) == [first] * 4
assert "torch" not in sys.modules
"""
    ours = ("ORT_", "XDG_", "CI")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    environment["HOME"] = str(tmp_path)
    subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=120)
    assert list(tmp_path.iterdir()) == []
