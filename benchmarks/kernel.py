"""One core, pixels to distinct count, beside pymeanshift and OpenCV. Needs `make reference`."""

import timeit
from collections.abc import Callable
from functools import partial

import _pymeanshift
import cv2
import numpy as np
from PIL import Image

import vcray
from benchmarks.photographs import coco_files
from vcray.complexity.pymeanshift import call_on_known_stack

score = partial(vcray.score_image, only="distinct_regions", max_side=0)


def pymeanshift(rgb: np.ndarray, radius: int = 3) -> None:
    """Its segmentation alone, in the state that gives the paper's counts. Others can be slower."""
    call_on_known_stack(_pymeanshift.segment, (rgb, radius, 10, 300, _pymeanshift.SPEEDUP_HIGH))


def milliseconds(function: Callable, images: list[np.ndarray], repeats: int = 1) -> float:
    """The mean time of an image, in the fastest of `repeats` passes over them all."""
    passes = timeit.repeat(lambda: [function(image) for image in images], number=1, repeat=repeats)
    return 1000 * min(passes) / len(images)


def hard_cases(height: int, width: int) -> dict[str, np.ndarray]:
    y, x = np.mgrid[:height, :width]
    greys = {
        "stripes down": x % 2 * 255,
        "stripes across": y % 2 * 255,
        "faint stripes": 100 + x % 3 * 12,
        "checks": (x + y) % 2 * 255,
        "gradient": x * 255 // width,
        "flat": np.full_like(x, 128),
    }
    random = np.random.default_rng(0)
    return {
        "noise": random.integers(0, 256, (height, width, 3), np.uint8),
        "faint noise": random.integers(118, 138, (height, width, 3), np.uint8),
        **{name: np.dstack([grey] * 3).astype(np.uint8) for name, grey in greys.items()},
    }


def main() -> None:
    cv2.setNumThreads(1)
    photographs = [np.asarray(Image.open(path).convert("RGB")) for path in coco_files()]
    sample = photographs[::4]
    score(sample[0])

    ours = milliseconds(score, sample)
    print(f"vcray, pixels to distinct count: {ours:.1f} ms an image, on {len(sample)} images")
    peers = {
        "pymeanshift.segment": pymeanshift,
        "cv2.pyrMeanShiftFiltering": lambda rgb: cv2.pyrMeanShiftFiltering(rgb, 3, 10, maxLevel=0),
    }
    for name, peer in peers.items():
        theirs = milliseconds(peer, sample)
        print(f"{name}: {theirs:.1f} ms; vcray is {theirs / ours:.1f} times as fast")
    for radius in (2, 5, 8):
        theirs = milliseconds(partial(pymeanshift, radius=radius), sample[:4])
        ratio = theirs / milliseconds(partial(score, spatial_radius=radius), sample[:4])
        print(f"radius {radius}: {ratio:.1f} times pymeanshift")

    vga = [image for image in photographs if image.shape == (480, 640, 3)][:20]
    usual = milliseconds(score, vga, 3)
    tenfold = hard_cases(1518, 2024)
    for name, image in hard_cases(480, 640).items():
        cost = milliseconds(score, [image], 3)
        growth = milliseconds(score, [tenfold[name]], 3) / cost
        print(
            f"{name}: {cost / usual:.2f} times a photograph; at ten times the pixels, {growth:.1f}x"
        )
    mosaics = [
        np.vstack([np.hstack(vga[i : i + 5]), np.hstack(vga[i + 5 : i + 10])]) for i in (0, 10)
    ]
    print(f"ten photographs as one image: {milliseconds(score, mosaics, 3) / usual:.1f}x")


if __name__ == "__main__":
    main()
