"""The percentiles by which a summary and a report describe a metric."""

import numpy as np
from numpy.typing import ArrayLike

PERCENTILES = (0, 10, 25, 50, 75, 90, 100)


def percentiles_of(values: ArrayLike) -> dict[int, float]:
    """Each is one of the values, so those of a count are whole."""
    found = np.percentile(np.asarray(values), PERCENTILES, method="nearest")
    return dict(zip(PERCENTILES, found.tolist(), strict=True))
