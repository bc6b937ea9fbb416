"""The accuracy of both recipes with MiniLM, on a quarter of coco-paper's training images.

The paper's recipe runs without its padding here. That changes no logit, and would take ten times
as long.
"""

import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import vcray
from vcray.captions.evaluation import evaluate
from vcray.captions.model import Model
from vcray.captions.settings import TrainSettings
from vcray.captions.training.loop import fit
from vcray.pipelines.captions.inputs import Dataset
from vcray.pipelines.captions.predict import predict_here
from vcray.pipelines.captions.train import prepare
from vcray.system.hardware import find_device

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def quarter(folder: str) -> Dataset:
    paper = Path(os.environ["VCRAY_TEST_DATA"], "coco-paper")
    vcray.split(paper / "scores.csv", paper, folder, test=paper / "classification_val.csv")
    data = Dataset.read(folder)
    images, splits = (data.table[name].to_numpy() for name in ("image", "split"))
    dropped = set(images[splits == "train"]) - set(np.unique(images[splits == "train"])[::4])
    return replace(data, table=data.table.filter([image not in dropped for image in images]))


def predict(model: Model, data: Dataset, split: str, rows: np.ndarray) -> np.ndarray:
    return predict_here(model, data.examples(split).captions[rows], "auto")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = quarter(folder)
    for recipe in ("fast", "paper"):
        model, training = prepare(data, TrainSettings(base_model=MINILM, recipe=recipe))
        fit(replace(training, recipe=replace(training.recipe, padded_to=None)), find_device())
        rows, _ = evaluate(
            training.task, partial(predict, model, data), data.splits, ["val", "test"]
        )
        val, test = (row for row in rows if row["evaluated_on"] == "all")
        print(
            f"{recipe}, {len(training.train.tokens):,} captions: val loss {val['loss']:.4f}, "
            f"Pearson {val['pearson']:.3f}; test accuracy {test['accuracy']:.3f}, "
            f"AP {test['average_precision']:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
