"""One trial: train a cell's model, and evaluate it on every domain. It knows nothing of Ray."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
import torch

from vcray.captions.domains import select
from vcray.captions.evaluation import baseline_predictor, evaluate
from vcray.captions.explanation import effects
from vcray.captions.metrics import Floats
from vcray.captions.model import Model
from vcray.captions.settings import ALL
from vcray.captions.tokens import Rows
from vcray.captions.training.loop import LabelledTokens, fit
from vcray.captions.training.progress import Progress, best_epoch
from vcray.pipelines.captions.grid.folder import model_of
from vcray.pipelines.captions.grid.inputs import TrialInputs
from vcray.pipelines.captions.grid.plan import Cell
from vcray.pipelines.captions.grid.tables import EVALUATED
from vcray.pipelines.captions.model_folder import finish_model, model_folder, write_model
from vcray.pipelines.captions.train import training_of
from vcray.storage.loss_log import LossLog

_EXAMPLES = 4  # Of each kind, as in Table 3.


def run_trial(
    inputs: TrialInputs,
    cell: Cell,
    device: torch.device,
    report: Callable[[dict[str, Any]], None],
    idle_since: float,
) -> dict[str, Any]:
    """The best epoch's metrics, and the `rows` for each of the grid's tables."""
    model, settings = inputs.start(cell)
    texts, splits, grid = inputs.texts[cell.level], inputs.splits, inputs.output
    chosen = select(splits, cell.task, cell.trained_on)
    train, val = (
        LabelledTokens(texts[name].tokens[rows], splits[name].examples.truth(cell.task)[rows])
        for name, rows in (("train", chosen.train), ("val", chosen.val))
    )
    training = training_of(model, settings, train, val, chosen.sample_weights)
    log, started = LossLog(grid, cell.name), time.time()

    def on_progress(progress: Progress) -> None:
        log.add(progress.captions, progress.figures)
        report(progress.metrics)

    def predict(split: str, rows: Rows) -> Floats:
        return model.predict(texts[split].tokens[rows], device)

    def captions(split: str, rows: Rows) -> Any:
        return texts[split].captions.take(rows).to_numpy(zero_copy_only=False)

    epochs = fit(training, device, on_progress).epochs
    log.flush()
    seconds = time.time() - started
    if inputs.settings.keep_weights:
        kept = model_folder(model_of(grid, cell), settings, overwrite=True)
        kept.expect(grid.record.inputs, grid.record.digests)
        kept.begin()
        digest = write_model(kept, model, training, epochs)
        finish_model(kept, digest, training, splits, {"train": seconds})

    found, predictions = evaluate(cell.task, predict, splits, EVALUATED)
    results, examples = [{"model": "encoder", **row} for row in found], []
    if cell.seed == inputs.settings.seed:  # The baseline has no seed.
        baseline = baseline_predictor(cell.task, splits, chosen, captions)
        found, _ = evaluate(cell.task, baseline, splits, EVALUATED)
        results += [{"model": "tfidf", **row} for row in found]
        if cell.trained_on == ALL or ALL not in inputs.settings.domain:
            examples = list(_examples(inputs, model, predictions["val"], device))
    best = best_epoch(epochs)
    about = {
        "captions": len(chosen.train),
        "epochs": len(epochs),
        "best_epoch": best.epoch,
        "started": datetime.fromtimestamp(round(started, 3), UTC),
        "overhead_seconds": started - idle_since,
        "train_seconds": seconds,
        "evaluate_seconds": time.time() - started - seconds,
    }
    tables = {"examples": examples, "trials": [about], "results": results}
    return {"best_epoch": best.epoch, "best_val_loss": best.loss, "rows": tables}


def _examples(
    inputs: TrialInputs, model: Model, predictions: Floats, device: torch.device
) -> Iterator[dict[str, Any]]:
    """Val's captions at the extremes, at most one an image for each kind."""
    rows = inputs.splits["val"].rows(model.task)
    val = inputs.splits["val"].examples[rows]
    truth = val.truth(model.task)
    ranks = {"highest": -predictions, "lowest": predictions, "missed": -np.abs(predictions - truth)}
    for kind, rank in ranks.items():
        order = np.argsort(rank, kind="stable")
        first_of_image = np.sort(np.unique(val.images[order], return_index=True)[1])
        for at in order[first_of_image[:_EXAMPLES]]:
            words = inputs.texts[model.masking.level]["val"].captions[rows[at]].as_py().split()
            yield {
                "kind": kind,
                "image": inputs.images[rows[at]].as_py(),
                "caption": val.captions[at],
                "prediction": predictions[at],
                "truth": truth[at],
                "words": words,
                "effects": effects(model, words, device),
            }
