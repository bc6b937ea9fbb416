"""The processor time of several ways to do one job, taken in turns so that noise hits all alike."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

Way = Callable[[Path], object]


def milliseconds(ways: Mapping[str, Way], files: Sequence[Path], rounds: int) -> dict[str, float]:
    """For each way, the mean over the files or folders of their quickest round."""
    cv2.setNumThreads(1)
    times = np.empty((rounds, len(files), len(ways)))
    for turn, at in np.ndindex(rounds, len(files)):
        for number, way in enumerate(ways.values()):
            started = time.process_time()
            way(files[at])
            times[turn, at, number] = time.process_time() - started
    return dict(zip(ways, 1000 * times.min(axis=0).mean(axis=0), strict=True))
