import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from vcray.complexity.pixels import Pixels


@given(*[st.integers(1, 900)] * 2, *[st.integers(1, 200)] * 2)
@example(3001, 2003, 640, 427)
def test_an_array_and_an_image_are_both_scaled_as_pillow_scales(wide, tall, width, height):
    array = np.random.default_rng(0).integers(256, size=(tall, wide, 3), dtype=np.uint8)
    image = Image.fromarray(array)
    expected = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
    for picture in (array, image):
        assert np.array_equal(Pixels(picture, 0).resized(width, height), expected)
        assert np.array_equal(Pixels(picture, 0).rgb, array)
