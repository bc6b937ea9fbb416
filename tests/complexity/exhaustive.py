"""The best matched sets of a small pool, by trying all."""

from itertools import combinations

import numpy as np


def _moments(values, rows, size):
    sets = np.array(list(combinations(rows, size)))
    return sets, values[sets].mean(axis=1), values[sets].std(axis=1, ddof=1)


def _largest_differences(first, second):
    """By set of the first and set of the second. Infinite where they are not alike."""
    (_, mean_a, sd_a), (_, mean_b, sd_b) = first, second
    differences = abs(mean_a[:, None] - mean_b) / np.sqrt((sd_a[:, None] ** 2 + sd_b**2) / 2)
    ratios = sd_a[:, None] / sd_b
    is_alike = ((differences < 0.1) & (ratios >= 0.8) & (ratios <= 1.25)).all(axis=2)
    return np.where(is_alike, differences.max(axis=2), np.inf)


def smallest_difference(values, groups, size):
    """For two groups or three."""
    a, b, *c = (_moments(values, np.flatnonzero(groups == g), size) for g in np.unique(groups))
    largest = _largest_differences(a, b)
    if c:
        with_c = np.maximum(_largest_differences(a, *c)[:, None], _largest_differences(b, *c))
        largest = np.maximum(largest[..., None], with_c)
    return largest.min()


def widest_gap(values, scores, top, bottom):
    high, low = (_moments(values, range(len(values)), size) for size in (top, bottom))
    bits_high, bits_low = ((1 << sets).sum(axis=1) for sets, _, _ in (high, low))
    allowed = np.isfinite(_largest_differences(high, low)) & (bits_high[:, None] & bits_low == 0)
    gaps = scores[high[0]].mean(axis=1)[:, None] - scores[low[0]].mean(axis=1)
    return gaps.max(where=allowed, initial=0)
