"""Feature congestion and subband entropy beside visual-clutter, on one core.

It needs `make reference`. Each clock runs from the pixels to the score, and counts CPU time.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import Image
from visual_clutter import Vlc

from benchmarks.photographs import coco_files, real_data
from vcray.complexity.metrics import find_metric
from vcray.complexity.pixels import Pixels

THEIRS = {
    "feature_congestion": lambda rgb: Vlc(rgb).getClutter_FC()[0],
    "subband_entropy": lambda rgb: Vlc(rgb).getClutter_SE(),
}


def vcray_score(metric: str, rgb: np.ndarray) -> float:
    return np.mean(find_metric(metric).measure(Pixels(rgb, 0)))


def timed(score: Callable, images: list[np.ndarray]) -> tuple[float, np.ndarray]:
    """Milliseconds an image, and the scores."""
    started = time.process_time()
    scores = np.array([score(image) for image in images])
    return 1000 * (time.process_time() - started) / len(images), scores


def main() -> None:
    cv2.setNumThreads(1)
    warnings.filterwarnings("ignore", "Reconstruction will not be perfect")
    kinds = {  # None of these is among the tests' reference images.
        "photographs": coco_files()[:8],
        "grey photographs": sorted(real_data().glob("coco-grey/*.jpg"))[:2],
        "drawings": sorted(real_data().glob("rated/multipic/**/*.[jp][pn]g"))[:4],
        "patterns": sorted(real_data().glob("rated/patterns/**/*.[jp][pn]g"))[:4],
    }
    for kind, files in kinds.items():
        images = [np.asarray(Image.open(file).convert("RGB")) for file in files]
        for metric, peer in THEIRS.items():
            score = partial(vcray_score, metric)
            score(images[-1])
            (ours, scores), (theirs, expected) = timed(score, images), timed(peer, images)
            print(
                f"{metric}, {len(images)} {kind}: {ours:.1f} ms against {theirs:.0f} ms, "
                f"{theirs / ours:.0f} times as fast; "
                f"the scores differ by {np.abs(scores / expected - 1).max():.3%} at most",
                flush=True,
            )
    photograph = np.asarray(Image.open(coco_files()[0]).convert("RGB"))
    for metric in THEIRS:
        usual, tenfold = (
            timed(partial(vcray_score, metric), [image] * 3)[0]
            for image in (photograph, np.tile(photograph, (2, 5, 1)))
        )
        print(f"{metric} at ten times the pixels: {tenfold / usual:.1f} times as long")


if __name__ == "__main__":
    main()
