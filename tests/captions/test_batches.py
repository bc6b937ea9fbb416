import numpy as np
import pytest

from vcray.captions.training.batches import balancing, shuffled


def test_a_weight_is_one_over_the_size_of_the_class():
    assert balancing(np.array([1.0, 0, 1, 1, 1])).tolist() == [0.25, 1, 0.25, 0.25, 0.25]


@pytest.mark.parametrize("by_length", [False, True])
def test_balanced_batches_draw_both_classes_alike_with_replacement(by_length):
    labels = np.repeat([1.0, 0.0], [16_792, 1_521])  # Food, in the paper's Table 4.
    lengths = np.arange(len(labels)) % 20
    drawn = np.concatenate(
        shuffled(lengths, 10, (0, 0), by_length=by_length, sample_weights=balancing(labels))
    )
    assert len(drawn) == len(labels)
    assert labels[drawn].mean() == pytest.approx(0.5, abs=0.015)
    assert len(set(drawn[labels[drawn] == 0])) > 1_500
