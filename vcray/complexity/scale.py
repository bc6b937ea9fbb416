"""Between a count of distinct regions and a complexity from 0 to 1: section 5.1, equation 3."""

import math

_REGIONS = 80


def complexity_of(distinct_regions: float) -> float:
    """The complexity of an image with this many distinct regions."""
    return math.tanh(distinct_regions / _REGIONS)


def regions_of(complexity: float) -> float:
    """The inverse. A sigmoid in single precision can reach 1, which is taken as just below."""
    return _REGIONS * math.atanh(min(complexity, 1 - 2**-24))
