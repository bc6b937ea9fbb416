import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vcray.captions.settings import SplitSettings
from vcray.captions.splits import UNLABELLED, assign, to_targets
from vcray.errors import VcrayError


def images(training, test, seed=0):
    count = training + test
    scores = np.random.default_rng(seed).integers(1, 200, count).astype(float)
    return np.arange(count).astype(str), scores, np.arange(count) >= training


def test_full_coco_has_the_sizes_of_table_2():
    splits, labels = assign(*images(118_287, 5000), SplitSettings())
    names = ("train", "val", "test")
    assert [np.sum(splits == name) for name in names] == [113_287, 5000, 5000]
    for label in (0, 1):
        sizes = [np.sum((splits == name) & (labels == label)) for name in names]
        assert sizes == [22_656 // 2, 500, 500]


@given(st.integers(20, 400), st.integers(2, 50), st.integers(0, 9))
def test_labels_are_the_extremes_of_training_and_of_test_apart(training, test, seed):
    names, scores, is_test = images(training, test, seed)
    scores[is_test] += 1000  # Were the tenths cut first, no training image would be complex.
    splits, labels = assign(names, scores, is_test, SplitSettings(seed=seed))
    assert np.array_equal(splits == "test", is_test)
    for group in (is_test, ~is_test):
        ranked, tenth = np.sort(scores[group]), max(1, group.sum() // 10)
        assert sorted(scores[group & (labels == 0)]) == list(ranked[:tenth])
        assert sorted(scores[group & (labels == 1)]) == list(ranked[-tenth:])
    assert np.sum(splits == "val") == training // 10
    for label in (0, 1):
        assert np.sum(labels[splits == "val"] == label) == max(1, training // 100)
        assert label in labels[splits == "train"]


def test_the_order_of_images_changes_nothing_even_with_ties():
    names, scores, is_test = images(500, 0)
    scores, order = scores // 70, np.random.default_rng(1).permutation(500)
    straight = assign(names, scores, is_test, SplitSettings())
    shuffled = assign(names[order], scores[order], is_test, SplitSettings())
    assert all(np.array_equal(a[order], b) for a, b in zip(straight, shuffled, strict=True))


def test_a_share_is_held_out_and_the_seed_decides_which():
    one, other = (assign(*images(500, 0), SplitSettings(test_share=0.2, seed=s)) for s in (0, 1))
    assert np.sum(one[0] == "test") == np.sum(other[0] == "test") == 100
    assert not np.array_equal(one[0], other[0])
    assert np.sum(one[1][one[0] == "test"] != UNLABELLED) == 20


def test_too_few_images_or_one_score_is_refused():
    with pytest.raises(VcrayError, match="Only 19 images"):
        assign(*images(19, 5), SplitSettings())
    names, scores, is_test = images(50, 5)
    with pytest.raises(VcrayError, match="same score"):
        assign(names, scores * 0, is_test, SplitSettings())


def test_other_metrics_are_scaled_without_a_look_at_test():
    splits = np.array(["train", "val", "train", "test"])
    assert list(to_targets(np.array([10.0, 20, 50, 90]), splits)) == [0, 0.25, 1, 1]
