import numpy as np
import pytest

from vcray.captions.domains import Split, select
from vcray.captions.examples import Examples


def split(labels, in_food):
    rows = np.arange(len(labels))
    examples = Examples(rows.astype(object), rows, rows / 100, np.array(labels, float))
    return Split(examples, {"all": rows >= 0, "food": np.isin(rows, in_food)})


LABELS = [1] * 12 + [0] * 4 + [np.nan] * 4
VAL = split([0, 1, np.nan], in_food=[2])


def test_only_a_classifier_on_one_domain_is_balanced():
    splits = {"train": split(LABELS, range(2, 20)), "val": VAL}
    sample_weights = select(splits, "classification", "food").sample_weights
    assert sample_weights.tolist() == [1 / 10] * 10 + [1 / 4] * 4
    assert select(splits, "classification", "all").sample_weights is None
    assert select(splits, "regression", "food").sample_weights is None


def test_the_epoch_is_chosen_on_the_domains_val_or_else_on_all_of_it():
    splits = {"train": split(LABELS, range(20)), "val": VAL}
    assert select(splits, "regression", "food").val.tolist() == [2]
    assert select(splits, "classification", "food").val.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("in_food", "lack"),
    [
        (range(7, 20), "too few training captions: 9"),
        (range(12), "only one class in the training captions"),
    ],
)
def test_what_a_classifier_lacks_may_still_do_for_regression(in_food, lack):
    splits = {"train": split(LABELS, in_food), "val": VAL}
    assert select(splits, "classification", "food").lack == lack
    assert select(splits, "regression", "food").lack is None
