"""The two papers joined: what people mention in an image, as its complexity grows."""

from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from vcray.importance.arrays import Doubles
from vcray.importance.intervals import Bootstrap, with_interval
from vcray.importance.tables import Row

_MOST_GROUPS, _FEWEST_IN_A_GROUP = 10, 20


class Trend(NamedTuple):
    """Of `present`, `mentioned` and `share`: means in groups of images, and rank correlations."""

    groups: list[Row]
    spearman: dict[str, float | None]


def by_complexity(regions: Doubles, present: Doubles, mentioned: Doubles, seed: int) -> Trend:
    """From each image's distinct regions, its objects, and the sum of their soft occurrences.

    That sum is how many objects a caption mentions, on average. The groups are of about equal
    size, but images with equal counts of regions stay together.
    """
    measures = {"present": present, "mentioned": mentioned, "share": mentioned / present}
    count = np.clip(len(regions) // _FEWEST_IN_A_GROUP, 1, _MOST_GROUPS)
    group = np.searchsorted(np.quantile(regions, np.arange(1, count) / count), regions)
    draws, rows = Bootstrap(np.arange(len(regions)), seed), []
    for number in np.unique(group):
        among = group == number
        least, median, most = np.quantile(regions[among], (0, 0.5, 1)).tolist()
        row: Row = {"images": int(among.sum()), "least": least, "median": median, "most": most}
        for name, values in measures.items():
            means = draws.mean(values, among)
            row |= with_interval(name, means[0], means[1:])
        rows.append(row)
    return Trend(rows, {name: _spearman(regions, values) for name, values in measures.items()})


def _spearman(first: Doubles, second: Doubles) -> float | None:
    return float(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else None
