"""The paper's own segmenter, for those who need its exact counts."""

import numpy as np

from vcray.complexity.arrays import Uint8s
from vcray.complexity.segmentation import Segmentation
from vcray.complexity.settings import ScoreSettings
from vcray.errors import VcrayError


def segment(rgb: Uint8s, settings: ScoreSettings) -> Segmentation:
    """Segment an array of height by width by 3."""
    try:
        import pymeanshift
    except ImportError as error:
        raise VcrayError(
            "pymeanshift is not installed here. It needs numpy<2, so it has its own environment:\n"
            "run `make reference` in vcray's checkout, then use .venv-reference/bin/vcray."
        ) from error

    picture, labels, _count = pymeanshift.segment(
        rgb, settings.spatial_radius, settings.range_radius, settings.min_density
    )
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    return Segmentation(labels, sizes, picture.reshape(-1, 3)[firsts])
