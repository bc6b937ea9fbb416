"""Predictions by the model in the package. It is so fast that Ray would only slow it down."""

import hashlib
import time

import numpy as np
import pyarrow as pa

from vcray.captions.builtin import NAME
from vcray.captions.builtin.model import WEIGHTS, shipped_model
from vcray.captions.settings import PredictSettings
from vcray.pipelines.captions.predictions import (
    TABLE,
    predictions_folder,
    with_effects,
    with_predictions,
)
from vcray.progress import progress, say
from vcray.storage.dataset import digest
from vcray.storage.stores import PathLike


def builtin_rows(rows: pa.Table, settings: PredictSettings, *, explain: bool = False) -> pa.Table:
    """The rows, with `prediction`, `distinct_regions` and `perceived`."""
    model, captions = shipped_model(), rows["caption"].to_pylist()
    with progress(len(captions), "captions") as advance:
        complexity, perceived = model.predict(captions, advance).T
    if unknown := sum(bool(captions[at]) for at in np.flatnonzero(np.isnan(complexity))):
        say(f"Captions without a known English word, which have no prediction: {unknown:,}")
    columns = {"prediction": complexity, "perceived": perceived}
    rows = with_predictions(rows, columns, settings, is_complexity=True)
    if not explain:
        return rows
    words = [caption.split() for caption in captions]
    return with_effects(rows, words, list(map(model.effects, words)))


def builtin_run(
    rows: pa.Table, output: PathLike, settings: PredictSettings, *, overwrite: bool
) -> pa.Table:
    """Bring the output folder to the table of these rows."""
    started = time.monotonic()
    folder = predictions_folder(output, settings, overwrite)
    weights = hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()
    folder.expect({NAME: len(rows)}, {"model": weights, "input": digest(rows)})
    if folder.is_finished(f"{TABLE}.parquet"):
        return folder.read_table(TABLE)
    folder.begin()
    folder.write_table(TABLE, table := builtin_rows(rows, settings))
    folder.finish({"captions": len(rows)}, {"predict": time.monotonic() - started})
    return table
