"""The search for matched sets, against trying all."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.complexity import exhaustive
from vcray.complexity.matching.balance import Balance
from vcray.complexity.matching.search import Design, largest_count


def pool(seed, groups, each, columns, shift=0.3):
    labels = np.arange(groups * each) % groups
    noise = np.random.default_rng(seed).normal(size=(len(labels), columns))
    return noise + shift * labels[:, None], labels


def balance_of(values, sets):
    return Balance.of([values[rows] for rows in sets])


def test_the_balance_is_cohens_d_and_the_ratio_of_sample_deviations():
    balance = Balance.of([np.array([[1.0], [3], [5]]), np.array([[0.0], [1], [2]])])
    assert balance.differences[0, 1, 0] == pytest.approx(2 / 2.5**0.5)
    assert balance.ratios[:, :, 0].tolist() == [[1, 2], [0.5, 1]]


def test_constant_columns_are_alike_only_if_they_are_the_same():
    assert Balance.of([np.full((3, 1), 0.1), np.full((7, 1), 0.1)]).is_alike
    assert not Balance.of([np.full((3, 1), 0.1), np.full((3, 1), 0.2)]).is_alike


@pytest.mark.parametrize(
    ("seed", "groups", "each", "size", "columns"),
    [(0, 2, 10, 4, 1), (1, 2, 11, 5, 2), (2, 2, 12, 5, 3), (3, 3, 8, 3, 1), (4, 2, 7, 6, 3)],
)
def test_a_small_pools_difference_is_within_a_hundredth_of_the_smallest(
    seed, groups, each, size, columns
):
    values, labels = pool(seed, groups, each, columns)
    sets = Design.alike(values, labels).best([size] * groups, seed=0)
    found = balance_of(values, sets).differences.max() if sets else np.inf
    assert found == pytest.approx(exhaustive.smallest_difference(values, labels, size), abs=0.01)


@pytest.mark.parametrize(
    ("seed", "images", "top", "bottom", "columns"),
    [(0, 12, 4, 4, 1), (1, 13, 3, 5, 2), (2, 10, 5, 5, 1)],
)
def test_a_small_pools_gap_is_the_widest(seed, images, top, bottom, columns):
    random = np.random.default_rng(seed)
    scores = random.normal(size=images)
    values = random.normal(size=(images, columns)) + 0.5 * scores[:, None]
    high, low = Design.apart(values, scores).best([top, bottom], seed=0)
    widest = exhaustive.widest_gap(values, scores, top, bottom)
    assert scores[high].mean() - scores[low].mean() == pytest.approx(widest, abs=0.01)
    assert len({*high, *low}) == top + bottom


def test_ends_that_are_alike_already_are_kept():
    scores = np.arange(100.0)
    high, low = Design.apart((scores % 5)[:, None], scores).best([10, 10], seed=0)
    assert (sorted(high), sorted(low)) == ([*range(90, 100)], [*range(10)])


def test_groups_that_have_to_be_taken_whole_are_taken():
    values = np.array([[1.0], [1], [2], [2], [4], [4]])
    sets = Design.alike(values, np.arange(6) % 2).best([3, 3], seed=0)
    assert list(map(sorted, sets)) == [[0, 2, 4], [1, 3, 5]]


def test_a_large_pool_of_several_groups_far_apart_is_matched_closely():
    values, labels = pool(0, 4, 2500, 3, shift=0.5)
    sets = Design.alike(values, labels).best([40] * 4, seed=0)
    assert [set(labels[rows]) for rows in sets] == [{0}, {1}, {2}, {3}]
    assert balance_of(values, sets).differences.max() < 0.01
    assert balance_of(values, sets).ratios.max() < 1.1


def test_a_few_huge_frequencies_do_not_hide_the_others():
    values, labels = pool(0, 2, 100, 1, shift=1)
    values = np.exp(values)
    values[:3] = [[1e7], [3e5], [2e6]]
    sets = Design.alike(values, labels).best([30, 30], seed=0)
    assert balance_of(values, sets).differences.max() < 0.01


@settings(max_examples=15)
@given(arrays(float, (8, 2), elements=st.sampled_from([0, 0.1, 1, 7, 1e6])), st.integers(2, 4))
def test_whatever_is_returned_is_alike_and_takes_no_image_twice(values, size):
    design = Design.alike(values, np.arange(8) % 2)
    sets = design.best([size, size], seed=0)
    assert design.allows([size, size], seed=0) == bool(sets)
    if sets:
        assert balance_of(values, sets).is_alike
        assert [len({row for row in sets[one] if row % 2 == one}) for one in (0, 1)] == [size] * 2


@pytest.mark.parametrize("allowed", [range(2, 701), range(5, 8), range(2, 1001), [], [2], [13]])
def test_the_largest_count_is_found_also_where_small_ones_fail(allowed):
    assert largest_count(allowed.__contains__, 1000) == max(allowed, default=None)
