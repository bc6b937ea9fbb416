"""Section 4.1: the regions that are distinct in size or in colour."""

import numpy as np

from vcray.complexity.arrays import Bools, Counts, Doubles, Uint8s
from vcray.complexity.ciede2000 import ciede2000, lightness_term, srgb_to_lab
from vcray.complexity.jit.compiler import kernel


def distinct_regions(
    sizes: Counts, colors: Uint8s, size_threshold: float, color_threshold: float
) -> Bools:
    """Take the regions in order, and keep each unless one kept region is like it in both ways.

    Algorithm 1 as printed lets size and colour match different kept regions. This rule is the one
    that gives the author's published labels.
    """
    return _keep(sizes / sizes.sum(), srgb_to_lab(colors), size_threshold, color_threshold)


@kernel
def _keep(shares: Doubles, lab: Doubles, size_threshold: float, color_threshold: float) -> Bools:
    is_distinct = np.zeros(len(shares), np.bool_)
    kept = np.empty(len(shares), np.uint32)
    count = 0
    for region in range(len(shares)):
        for other in kept[:count]:
            if (
                abs(shares[region] - shares[other]) <= size_threshold
                and abs(lightness_term(lab[region], lab[other])) <= color_threshold  # Quick.
                and ciede2000(lab[region], lab[other]) <= color_threshold
            ):
                break
        else:
            is_distinct[region] = True
            kept[count] = region
            count += 1
    return is_distinct
