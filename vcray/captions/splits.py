"""Each image's split and label, after section 5.1. One split serves both tasks."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vcray.captions.settings import SplitSettings
from vcray.errors import VcrayError

UNLABELLED = -1

_MOST_IN_VAL = 5000
_FEWEST_TO_TRAIN = 20  # A tenth of these is one image of a class for val, and one to learn from.


def assign(
    names: Sequence[str],
    scores: NDArray[np.float64],
    is_test: NDArray[np.bool_],
    settings: SplitSettings,
) -> tuple[NDArray[np.str_], NDArray[np.int8]]:
    """The split and the label of each image. If none `is_test`, a share is held out.

    All chance comes from the names, so the order in which images are given changes nothing.
    """
    drawn = np.argsort(_lots(names, f"draw {settings.seed}"))
    ranked = np.lexsort((_lots(names, "ties"), scores))
    if not is_test.any():
        is_test = np.zeros(len(names), bool)
        is_test[drawn[: max(2, round(len(names) * settings.test_share))]] = True
    training = drawn[~is_test[drawn]]
    if len(training) < _FEWEST_TO_TRAIN:
        raise VcrayError(
            f"Only {len(training)} images with a score and a caption are left beside the "
            f"{is_test.sum():,} for testing. Training needs at least {_FEWEST_TO_TRAIN}."
        )
    if np.ptp(scores[training]) == 0:
        raise VcrayError("All training images have the same score, so there is nothing to learn.")

    labels = np.full(len(names), UNLABELLED, np.int8)
    for group in (ranked[is_test[ranked]], ranked[~is_test[ranked]]):
        if len(group) > 1:
            labels[group[: _tenth(len(group))]] = 0
            labels[group[-_tenth(len(group)) :]] = 1

    splits = np.where(is_test, "test", "train")
    size = min(_tenth(len(training)), _MOST_IN_VAL)
    for label, count in {
        0: _tenth(size),
        1: _tenth(size),
        UNLABELLED: size - 2 * _tenth(size),
    }.items():
        splits[training[labels[training] == label][:count]] = "val"
    return splits, labels


def to_targets(scores: NDArray[np.float64], splits: NDArray[np.str_]) -> NDArray[np.float64]:
    """Scores from 0 to 1 stay as they are. Others are scaled by the training images' range."""
    if scores.min() >= 0 and scores.max() <= 1:
        return scores
    known = scores[splits != "test"]
    return np.asarray(np.clip((scores - known.min()) / np.ptp(known), 0, 1))


def _tenth(count: int) -> int:
    return max(1, count // 10)


def _lots(names: Sequence[str], purpose: str) -> NDArray[np.uint64]:
    hashes = (hashlib.blake2b(f"{purpose} {name}".encode(), digest_size=8) for name in names)
    return np.frombuffer(b"".join(hashed.digest() for hashed in hashes), "<u8")
