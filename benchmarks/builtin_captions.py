"""The caption model in the package: its accuracy on images that it did not learn from, its speed,
and whether a caption adds anything to its image.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from threadpoolctl import threadpool_limits

import vcray
from caption_model import data
from vcray.captions import metrics
from vcray.captions.baseline import fit_baseline
from vcray.captions.builtin.model import WEIGHTS, shipped_model
from vcray.captions.evaluation import figures, midway_threshold
from vcray.captions.examples import Examples
from vcray.captions.metrics import Floats
from vcray.complexity.learned import small
from vcray.complexity.scale import complexity_of
from vcray.datasets.images.decoding import decode

NONCOMPLEX, COMPLEX = complexity_of(15), complexity_of(85)  # The bounds of the paper's classes.


def examples_of(images: Iterable[int]) -> Examples:
    captions, ids = data.by_caption(images)
    targets = data.values_at(data.complexities(), ids)
    labels = np.select([targets <= NONCOMPLEX, targets >= COMPLEX], [0, 1], np.nan)
    return Examples(np.array(captions, object), ids, targets, labels)


def interval(row: dict[str, float], name: str) -> str:
    return f"{row[name]:.3f} ({row[f'{name}_low']:.3f} to {row[f'{name}_high']:.3f})"


def show_counts(predictors: dict[str, Callable], train: Examples) -> None:
    """The threshold comes from the training captions."""
    test, extremes = examples_of(data.papers_labels()), train.for_task("classification")
    assert np.array_equal(test.labels, data.values_at(data.papers_labels(), test.images))
    for name, predict in predictors.items():
        threshold = midway_threshold(predict(extremes.captions), extremes.labels)
        row = figures("classification", predict(test.captions), test, threshold)
        print(
            f"The paper's 1,000, {name}: accuracy {interval(row, 'accuracy')}, "
            f"AP {interval(row, 'average_precision')}"
        )


def show_perceived() -> None:
    mini = data.described("coco-mini")
    files = data.photographs("coco-mini")
    without = {n: file for n, file in files.items() if "person" not in mini[n].domains}
    for name, files in {
        "coco-val, held out": data.held_out(),
        "coco-mini, no person": without,
    }.items():
        captions, ids = data.by_caption(files)
        predicted, truth = shipped_model().predict(captions)[:, 1], data.perceived(files)
        images = np.unique(ids, return_inverse=True)[1]
        pearson = metrics.pearson(predicted, data.values_at(truth, ids), images)
        value, low, high = metrics.bootstrap({"r": pearson}, len(files))["r"]
        print(f"perceived, {len(files)} of {name}: Pearson {value:.3f} ({low:.3f} to {high:.3f})")


def show_image_with_caption() -> None:
    """Cross-validated ridges on the photographs whose captions the model did not learn from."""
    counts = data.complexities()
    files = {n: file for n, file in data.held_out().items() if n in counts}
    pixels = (np.asarray(decode(file.read_bytes())) for file in files.values())
    image = np.array([small.feature_map(rgb).mean(axis=(0, 1)) for rgb in pixels])
    text = np.array([shipped_model().predict(data.by_caption([n])[0]).mean(axis=0) for n in files])
    truth = np.array([counts[n] for n in files])

    def predicted(features: Floats) -> Floats:
        folds = KFold(10, shuffle=True, random_state=0)
        return cross_val_predict(RidgeCV(np.logspace(-3, 3, 13)), features, truth, cv=folds)

    seen = predicted(image)
    both = predicted(np.column_stack([seen, text]))
    for name, values in {"all captions": predicted(text), "the image": seen, "both": both}.items():
        pearson = np.corrcoef(values, truth)[0, 1]
        print(f"Complexity of {len(files)} photographs from {name}: Pearson {pearson:.3f}")


def show_speed(predictors: dict[str, Callable], captions: list[str]) -> None:
    for name, predict in predictors.items():
        started = time.process_time()
        predict(captions)
        rate = len(captions) / (time.process_time() - started)
        print(f"{name}: {rate:,.0f} captions a second on one core")
    command, times = [sys.executable, "-m", "vcray", "predict", "builtin", "a street market"], []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    print(f"The command: {min(times):.2f} s. The model: {len(WEIGHTS.read_bytes()) / 1e6:.1f} MB")


def main() -> None:
    train = examples_of(data.training_images()).for_task("regression")
    is_val = train.images % 10 == 1  # It chooses the baseline's penalty.
    predictors = {
        "builtin": lambda texts: vcray.predict("builtin", texts)["prediction"].to_numpy(),
        "TF-IDF ridge": fit_baseline("regression", train[~is_val], train[is_val]),
    }
    show_counts(predictors, train)
    show_perceived()
    show_image_with_caption()
    with threadpool_limits(1):
        show_speed(predictors, list(train.captions))


if __name__ == "__main__":
    main()
