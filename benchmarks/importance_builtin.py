"""Fit the importance model that ships in the package, and judge it on images that it has not seen.

`fit` learns from the training split of the study on coco-val and coco-paper, less every image of
coco-mini and of the complexity paper's test set. `val` and `test` judge it on those splits.
"""

import argparse
import csv
import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

import vcray
from tests.support.coco_objects import real_annotations, write_coco
from vcray.datasets.coco_objects import CocoObjects
from vcray.importance.arrays import Ints
from vcray.importance.baselines import baselines
from vcray.importance.intervals import Bootstrap, judge
from vcray.importance.labels import Labelled, Prediction
from vcray.importance.model import ImportanceModel
from vcray.importance.occurrence import soft_occurrence
from vcray.importance.order import judge_order
from vcray.importance.settings import DetectSettings, ImportanceSettings
from vcray.importance.split import split_by_class
from vcray.pipelines.importance.models import BUILTIN, BUILTIN_FILE, Fitted

# LightGBM's statistics of each split, which no prediction reads. They are over half of its text.
STATISTICS = re.compile(r"^(tree_sizes|split_gain|internal_\w+|leaf_weight|leaf_count)=.*\n", re.M)


def held_out(data: Path) -> set[int]:
    with (data / "coco-paper/classification_val.csv").open() as file:
        papers = {int(row["image_id"]) for row in csv.DictReader(file)}
    return papers | {int(path.stem) for path in data.glob("coco-mini/*/*.jpg")}


def fit(truth: Labelled, train: Ints, data: Path) -> ImportanceModel:
    ids = truth.scenes.images["image_id"].to_numpy()
    train = train[~np.isin(ids[train], list(held_out(data)))]
    print(f"Learning from {len(train):,} images")
    model = ImportanceModel.fit(truth.take(train), seed=0)
    trees = {n: STATISTICS.sub("", getattr(model, n)) for n in ("score_trees", "label_trees")}
    return model.model_copy(update=trees)


def with_true_boxes(train: Labelled, truth: Labelled) -> None:
    scenes, instance = truth.scenes, baselines(train, truth.scenes)["instance"]
    estimate = Fitted.load(BUILTIN, None).model.estimate(scenes)
    ours = Prediction(estimate.important, estimate.score, estimate.probability)
    for name, method in {"instance": instance, "builtin": ours}.items():
        figures = judge(truth, method, instance, Bootstrap(scenes.scene, 0))
        figures |= judge_order(truth, method.confidence)
        shown = ("accuracy", "average_precision", "mse", "first_important")
        print(f"{name}: " + ", ".join(f"{figure} {figures[figure]:.3f}" for figure in shown))
    largest = judge_order(truth, scenes.areas[scenes.largest])["first_important"]
    print(f"the largest box: first_important {largest:.3f}, on {len(scenes.sizes):,} images")


def first_is_mentioned(ranking: pa.Table, images: list[str]) -> float:
    """The share of the images in which most captions mention what has rank 1, if anything has."""
    votes: dict[str, list[bool]] = {image: [] for image in images}
    for row in ranking.select(["image", "rank", "mentioned"]).to_pylist():
        if row["rank"] == 1 and row["image"] in votes:
            votes[row["image"]].append(row["mentioned"])
    return float(np.mean([bool(some) and np.mean(some) >= 0.5 for some in votes.values()]))


def from_photographs(paths: list[Path], coco: Path, confidences: list[float]) -> None:
    names = [path.name for path in paths]
    true = first_is_mentioned(vcray.rank_scenes(coco, captions=coco), names)
    print(f"{len(paths)} photographs. The first is important, with true boxes: {true:.1%}")
    for confidence in confidences:
        ranking = vcray.rank_scenes(paths, captions=coco, confidence=confidence)
        print(
            f"detected, at a confidence of {confidence}: {first_is_mentioned(ranking, names):.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = os.environ.get("VCRAY_TEST_DATA")
    parser.add_argument("step", choices=["fit", "val", "test"])
    parser.add_argument("--data", type=Path, default=known, required=not known)
    parser.add_argument("--photographs", type=int, default=200)
    parser.add_argument(
        "--confidence", type=float, nargs="+", default=[DetectSettings().confidence]
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        coco = write_coco(Path(folder), *real_annotations(options.data))
        data, settings = CocoObjects.find(folder), ImportanceSettings()
        occurrence = soft_occurrence(data.scenes, data.sentences, ["strict"])["strict"]
        truth = Labelled(data.scenes, occurrence, settings.threshold)
        split = split_by_class(data.scenes, data.sentences, settings)
        if options.step == "fit":
            Path(str(BUILTIN_FILE)).write_bytes(fit(truth, split.train, options.data).to_bytes())
            return
        unseen = truth.take(getattr(split, options.step))
        with_true_boxes(truth.take(split.train), unseen)
        paths = [options.data / "coco-val/small" / str(n) for n in unseen.scenes.images["image"]]
        if paths := [path for path in paths if path.exists()][: options.photographs]:
            from_photographs(paths, coco, options.confidence)


if __name__ == "__main__":
    main()
