"""Each further metric, against an independent answer or a fact about pictures."""

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data as samples
from transformers import AutoModel

import vcray
from tests.support.pictures import encoded, photograph
from tests.support.ratings import boxes
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.metrics import find_metric, metric_names, perceived

ALL = [name for name in metric_names() if not find_metric(name).network]


def test_edge_density_is_the_share_of_pixels_on_an_edge():
    stripes = np.tile(np.repeat(np.uint8([0, 255]), 10), (50, 5))
    assert vcray.score_image(stripes, metric="edge_density").edge_density == 9 / 100
    assert vcray.score_image(stripes * 0, metric="edge_density").edge_density == 0


def test_compression_ratio_is_that_of_pillows_jpeg_at_the_scored_size():
    picture = samples.astronaut()
    for side in (512, 256):
        scaled = Image.fromarray(picture).resize((side, side))
        scores = vcray.score_image(picture, metric="compression_ratio", max_side=side)
        expected = len(encoded(scaled, "JPEG", quality=75)) / (3 * side * side)
        assert scores.compression_ratio == pytest.approx(expected, rel=0.01)


def test_every_metric_of_complexity_rises_with_the_number_of_things():
    few, more, many = (vcray.score_image(boxes(1, count), metric=ALL) for count in (2, 12, 80))
    for name in ("feature_congestion", "subband_entropy"):
        assert 0 < few.metrics[name] < more.metrics[name] < many.metrics[name], name
    for name in ("clutter", "compression_ratio", "edge_density", "perceived"):
        assert 0 < few.metrics[name] < more.metrics[name] < many.metrics[name] < 1, name


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (70_000, 1), (7, 3)])
def test_an_image_of_any_shape_has_every_score(shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    scores = vcray.score_image(noise, metric=ALL, max_side=0)
    assert np.isfinite(list(scores.metrics.values())).all()


def test_a_learned_score_depends_on_no_setting_and_little_on_resolution():
    picture, learned = Image.fromarray(samples.astronaut()), ["clutter", "perceived"]
    usual = vcray.score_image(picture, metric=learned).metrics
    other = vcray.score_image(picture, metric=learned, max_side=50, spatial_radius=2).metrics
    assert other == usual
    larger = vcray.score_image(picture.resize((2048, 2048)), metric=learned).metrics
    assert larger == pytest.approx(usual, abs=0.03)


def test_metrics_leave_the_papers_scores_as_they_are():
    plain, more = vcray.score_image(photograph()), vcray.score_image(photograph(), metric=ALL)
    assert vars(plain).items() <= vars(more).items()
    assert vcray.score_image(photograph(), metric="distinct_regions") == plain


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.015)])
def test_the_network_gives_what_transformers_gives(dtype, tolerance):
    images = np.stack([photograph(number, 224, 224) for number in range(2)])
    model = AutoModel.from_pretrained(perceived.MODEL, revision=perceived.REVISION)
    colors = (images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        pixels = torch.tensor(colors, dtype=torch.float32).permute(0, 3, 1, 2)
        layers = model(pixel_values=pixels, output_hidden_states=True).hidden_states[1:]
    parts = []
    for tokens in layers:
        patches = torch.nn.functional.layer_norm(tokens[:, 1:], (384,))
        parts += [patches.mean(1), patches.std(1, correction=0), tokens[:, 0]]
    expected = torch.cat(parts, 1).numpy()

    network = find_metric("perceived", "dinov2").network
    features = network.load(network.fetch(), torch.device("cpu"), dtype)(images)
    assert np.abs(features - expected).mean() < tolerance
    line = shipped_head("perceived", "dinov2").line
    assert line(features) == pytest.approx(line(expected), abs=tolerance)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_scores_as_a_cpu_does():
    on_cpu, on_gpu = (
        vcray.score_image(photograph(), head="dinov2", device=device).perceived
        for device in ("cpu", "gpu")
    )
    assert on_gpu == pytest.approx(on_cpu, abs=0.015)
