"""The forms in which a program hands over an image."""

import io

import numpy as np
import pytest
import torch

import vcray
from tests.support.pictures import photograph, png
from vcray.api.pictures import one_or_several, picture_of

RGB = photograph()
CHANNELS_FIRST = torch.tensor(RGB).permute(2, 0, 1)
FORMS = {
    "torchvision's": CHANNELS_FIRST,
    "floats": (CHANNELS_FIRST / 255).requires_grad_(),
    "halves": (CHANNELS_FIRST / 255).half(),
    "a batch of one": CHANNELS_FIRST[None],
    "channels last": torch.tensor(RGB).long(),
    "opaque": torch.cat([CHANNELS_FIRST, torch.full_like(CHANNELS_FIRST[:1], 255)]),
    "Hugging Face's": {"bytes": png(), "path": "long gone.png"},
    "a buffer": bytearray(png()),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_the_same_picture(name):
    np.testing.assert_array_equal(picture_of(FORMS[name]), RGB)
    assert vcray.score_image(FORMS[name]) == vcray.score_image(RGB)
    assert len(one_or_several(FORMS[name])) == 1


def test_a_dict_may_hold_a_path_and_a_file_may_be_open(tmp_path):
    (path := tmp_path / "photo.png").write_bytes(png())
    for form in ({"bytes": None, "path": str(path)}, io.BytesIO(png())):
        np.testing.assert_array_equal(picture_of(form), RGB)


def test_a_tensor_of_one_channel_is_grey():
    np.testing.assert_array_equal(picture_of(CHANNELS_FIRST[:1]), np.dstack([RGB[..., 0]] * 3))


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (CHANNELS_FIRST / 64 - 2, "from -2 to 1.9.*before it is normalised"),
        (torch.stack([CHANNELS_FIRST] * 2), r"one image; this is of shape \(2, 3, 96, 128\)"),
        ({"image": png()}, "a dict with `bytes` or `path`; this is a dict"),
        (None, "this is a NoneType"),
    ],
)
def test_what_is_no_image_is_named(image, message):
    with pytest.raises(vcray.VcrayError, match=message):
        vcray.score_image(image)
