"""The activation energies, against VGG16 as its paper lays it out."""

import numpy as np
import pytest
import torch
from safetensors import safe_open
from torch import nn

import vcray
from tests.support.pictures import encoded, photograph
from vcray.complexity.learned import vgg16
from vcray.complexity.learned.head import shipped_head
from vcray.complexity.learned.hub import checkpoint_of


@pytest.fixture(scope="module")
def fourth_pooling():
    layers, before = [], 3
    for width, depth in [(64, 2), (128, 2), (256, 3), (512, 3)]:
        for _ in range(depth):
            layers += [nn.Conv2d(before, width, 3, padding=1), nn.ReLU()]
            before = width
        layers.append(nn.MaxPool2d(2))
    network = nn.Sequential(*layers)
    with safe_open(checkpoint_of(vgg16.MODEL, vgg16.REVISION), "pt") as file:
        network.load_state_dict({n: file.get_tensor(f"features.{n}") for n in network.state_dict()})

    @torch.no_grad()
    def activations(rgb):
        colors = (rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        return network(torch.tensor(colors, dtype=torch.float32).permute(2, 0, 1)).numpy()

    return activations


def test_uae_is_the_mean_activation_of_each_image_at_its_own_size(fourth_pooling, tmp_path):
    images = [photograph(n, *shape) for n, shape in enumerate([(48, 80), (48, 80), (70, 33)])]
    for number, image in enumerate(images):
        (tmp_path / f"{number}.png").write_bytes(encoded(image))
    scores = vcray.score(tmp_path, only="uae", device="cpu").table["uae"].to_pylist()
    assert scores == pytest.approx([fourth_pooling(image).mean() for image in images], rel=0.01)


def test_sae_weighs_the_mean_activation_of_each_channel(fourth_pooling):
    image = photograph(0, 224, 224)
    expected = shipped_head("sae").line(fourth_pooling(image).mean(axis=(1, 2)))
    assert vcray.score_image(image, only="sae").sae == pytest.approx(expected, abs=0.015)


def test_an_image_smaller_than_the_layers_cell_has_a_uae():
    assert vcray.score_image(np.zeros((1, 3, 3), np.uint8), only="uae").uae > 0


@pytest.mark.long
def test_cross_validated_sae_reaches_table_1(data):
    rows = vcray.validate(data / "savoias", only="sae").table.to_pylist()
    ours = {row["category"]: row["pearson"] for row in rows if row["fit"] == "per_category"}
    for category, published in {"Scenes": 0.85, "Objects": 0.80, "Interior Design": 0.86}.items():
        assert ours[category] > published - 0.05
