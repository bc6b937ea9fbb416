"""Puts the trained network into the package, and prints how it does on images it has not seen."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from network.gathering import file_of, split_ratings
from network.labelling import CHECK, LEFT_OUT, SHIPPED
from network.sources import RATINGS, WORK, read_ratings
from vcray.complexity.agreement import POOLED, Ratings
from vcray.complexity.learned import small
from vcray.complexity.learned.head import Head, Line
from vcray.datasets.images.decoding import decode
from vcray.datasets.ratings.rated import Rated

_PACKAGE = Path(small.__file__).parent
_SLOPE = 0.5  # Logits for each of the teacher's units. A steeper one would squeeze drawings flat.
_LINE = Line(_SLOPE * np.eye(small.WIDTH)[0], 0.0)  # The first feature is the teacher's score.


def ship(data: Path, folder: Path) -> None:
    """The head lists the rated images that were learnt from, so that none is used to judge it."""
    ratings, shipped = read_ratings(folder), folder / WORK / SHIPPED
    head = Head.of(
        _LINE,
        metric="perceived",
        network="small",
        ratings_digest=hashlib.sha256((folder / RATINGS).read_bytes()).hexdigest(),
        categories=Counter(rating.category for rating in ratings),
        fingerprints=[rating.fingerprint for rating in ratings],
    )
    (_PACKAGE / "perceived.json").write_bytes(head.to_bytes())
    shutil.copyfile(shipped.with_suffix(".onnx"), _PACKAGE / "small.onnx")

    train, test = split_ratings(data)
    print("The shipped network, on the test fifth")
    _print_agreement(shipped, test)
    print("The check, on all of the two sets that it never saw")
    unseen = [image for image in train + test if image.category in LEFT_OUT[CHECK]]
    _print_agreement(folder / WORK / CHECK, unseen)


def _print_agreement(name: Path, images: Sequence[Rated]) -> None:
    network = small.SmallNetwork(name.with_suffix(".onnx").read_bytes())
    pictures = (np.asarray(decode(file_of(image).read_bytes())) for image in images)
    scores = _LINE(np.array([network(rgb).mean(axis=(0, 1)) for rgb in pictures]))
    names, categories = np.unique([image.category for image in images], return_inverse=True)
    ratings = Ratings(np.array([image.value for image in images]), categories, names.tolist())
    for row in ratings.compare("perceived", "none", scores):
        if row.category != POOLED:
            interval = f"{row.pearson_low:.3f} to {row.pearson_high:.3f}"
            print(f"  {row.category:<16}{row.images:>4} images  {row.pearson:.3f} ({interval})")
