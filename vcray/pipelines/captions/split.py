"""A data set: join scores to captions, label and split the images, and write the table."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vcray.captions.settings import SplitSettings
from vcray.captions.splits import UNLABELLED, assign, to_targets
from vcray.datasets.captions.described import Described
from vcray.datasets.captions.reading import read_captions
from vcray.datasets.captions.scores import Score, read_scores, read_test_images
from vcray.datasets.keys import Key, match
from vcray.errors import VcrayError
from vcray.pipelines.missing_scores import advising_on_missing_scores
from vcray.storage import dataset
from vcray.storage.output import Output
from vcray.storage.stores import PathLike, locate


class Size(NamedTuple):
    """A row of the paper's Table 2."""

    task: str
    split: str
    images: int
    captions: int


@dataclass(frozen=True)
class SplitResult:
    """One row a caption, and how much of each kind was left out."""

    table: pa.Table = field(repr=False)
    left_out: dict[str, int]

    @property
    def sizes(self) -> list[Size]:
        """Images and captions for each task and split."""
        splits, images = (self.table[name].to_numpy() for name in ("split", "image"))
        usable = {"classification": self.table["label"].is_valid().to_numpy(), "regression": True}
        return [
            Size(task, split, len(set(chosen)), len(chosen))
            for task, is_usable in usable.items()
            for split in ("train", "val", "test")
            for chosen in [images[is_usable & (splits == split)]]
        ]


@advising_on_missing_scores()
def split_run(
    scores: PathLike,
    annotations: PathLike,
    output: PathLike,
    test: PathLike | None,
    settings: SplitSettings,
    *,
    overwrite: bool = False,
) -> SplitResult:
    """Bring the output folder to the data set that these inputs and settings give."""
    started = time.monotonic()
    folder = Output(output, dataset.KIND, dataset.OWN, settings, overwrite)
    scores, annotations = locate(scores), locate(annotations)
    keys, values = read_scores(scores, settings.target)
    test_keys, test_labels = read_test_images(locate(test)) if test else ([], [])
    described = read_captions(annotations)
    inputs = {scores: len(keys), annotations: len(described)}
    images, image_scores, left_out = _join(described, keys, values, (annotations, scores))

    is_test = np.array([image.is_test for image in images])
    given = np.full(len(images), UNLABELLED, np.int8)
    if test:
        found = match(test_keys, [image.key for image in images], (locate(test), "the data set"))
        is_test[:] = False
        for places, label in zip(found, test_labels, strict=True):
            is_test[places], given[places] = True, UNLABELLED if label is None else label
        inputs[locate(test)] = len(test_keys)
        left_out["test images without a score or a caption"] = found.count([])

    numbers = np.array([score.value for score in image_scores])
    splits, labels = assign([_identity(image.key) for image in images], numbers, is_test, settings)
    if (given != UNLABELLED).any():
        labels[is_test] = given[is_test]
    table = _to_table(images, image_scores, to_targets(numbers, splits), labels, splits)

    result = SplitResult(table, {what: count for what, count in left_out.items() if count})
    folder.expect(inputs, {"data set": dataset.digest(table)})
    if not folder.is_finished(dataset.TABLE):
        folder.begin()
        folder.write_table(dataset.NAME, table)
        counts = {"images": len(images), "captions": len(table), **result.left_out}
        folder.finish(counts, {"split": time.monotonic() - started})
    return result


def _join(
    described: list[Described], keys: list[Key], values: list[Score], sides: tuple[str, str]
) -> tuple[list[Described], list[Score], dict[str, int]]:
    """The images with both a caption and a score, by name; their scores; and what was left."""
    captioned = sorted((im for im in described if any(im.captions)), key=lambda im: im.key.image)
    found = match([image.key for image in captioned], keys, sides)
    images, scores, unscored = [], [], 0
    owners: dict[int, str] = {}
    for image, places in zip(captioned, found, strict=True):
        best = [at for at in places if not values[at].away] or places
        if len({values[at] for at in best}) > 1:
            raise VcrayError(
                f"{image.key.image!r} has more than one score in {sides[1]}. Give each image "
                "one row, or name its folder too, in the scores and in the captions."
            )
        for at in places:
            if owners.setdefault(at, image.key.image) != image.key.image:
                raise VcrayError(
                    f"{owners[at]!r} and {image.key.image!r} both match {keys[at].image!r} in "
                    f"{sides[1]}. Name each image the same way in the scores and in the captions."
                )
        if places:
            images.append(image)
            scores.append(values[best[0]])
        else:
            unscored += sum(map(bool, image.captions))
    left_out = {
        "scored images without a caption": len(keys) - len(owners),
        "captions without a score": unscored,
        "blank captions": sum(image.captions.count("") for image in described),
    }
    return images, scores, left_out


def _identity(key: Key) -> str:
    """The id where there is one, so that COCO's 2014 and 2017 names give one split."""
    return key.image if key.image_id is None else str(key.image_id)


def _to_table(
    images: list[Described],
    scores: list[Score],
    targets: NDArray[np.float64],
    labels: NDArray[np.int8],
    splits: NDArray[np.str_],
) -> pa.Table:
    captions = [list(filter(None, image.captions)) for image in images]
    by_image = pa.table(
        {
            "image": [image.key.image for image in images],
            "image_id": [image.key.image_id for image in images],
            "distinct_regions": [score.distinct_regions for score in scores],
            "target": targets,
            "label": pa.array(labels, mask=labels == UNLABELLED),
            "split": splits,
            "domains": [sorted(image.domains) for image in images],
        }
    )
    rows = by_image.take(np.repeat(np.arange(len(images)), [len(each) for each in captions]))
    rows = rows.append_column("caption", pa.array([text for each in captions for text in each]))
    return rows.select(dataset.SCHEMA.names).cast(dataset.SCHEMA)
