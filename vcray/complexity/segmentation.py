"""An image cut into regions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vcray.complexity.arrays import Counts, Uint8s


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Regions, numbered from 0 in the order of their first pixels."""

    labels: NDArray[np.int32]
    """Each pixel's region, by row and column."""
    sizes: Counts
    """Each region's number of pixels."""
    colors: Uint8s
    """Each region's mean colour in RGB, so that `colors[labels]` is the segmented picture."""
