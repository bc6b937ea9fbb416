"""Mean-shift segmentation: filter, label, fuse, prune. docs/metric.md gives the steps in words."""

import numpy as np

from vcray.complexity.arrays import Uint8s
from vcray.complexity.meanshift.canvas import FAR, Canvas
from vcray.complexity.meanshift.filtering import filter_pixels
from vcray.complexity.meanshift.labeling import label_regions
from vcray.complexity.meanshift.luv import luv_to_rgb, rgb_to_luv
from vcray.complexity.meanshift.merging import SIZE, merge_regions
from vcray.complexity.segmentation import Segmentation
from vcray.complexity.settings import ScoreSettings


def segment(rgb: Uint8s, settings: ScoreSettings) -> Segmentation:
    """Segment an array of height by width by 3."""
    height, width, _ = rgb.shape
    canvas = Canvas.around(height, width, settings.spatial_radius)
    colors, filtered = canvas.blank_planes(FAR, np.nan)
    rows = np.ascontiguousarray(rgb).reshape(height, -1)
    rows.flags.writeable = False  # Numba would compile once for each value of this flag.
    fuse_radius = settings.range_radius / 2

    rgb_to_luv(rows, colors, canvas)
    filter_pixels(colors, filtered, canvas, settings.spatial_radius, settings.range_radius)
    labels = label_regions(filtered, canvas, fuse_radius)
    totals = merge_regions(labels, filtered, canvas, fuse_radius, settings.min_density)[1:]

    return Segmentation(
        labels=canvas.crop(labels).view(np.int32) - 1,
        sizes=totals[:, SIZE].astype(np.int64),
        colors=luv_to_rgb(totals[:, :SIZE] / totals[:, SIZE:]),
    )
