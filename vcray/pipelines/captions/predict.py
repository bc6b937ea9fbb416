"""Predictions for captions: in this process, or on Ray Data into a folder."""

import time
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from vcray.captions.explanation import effects
from vcray.captions.metrics import Floats
from vcray.captions.settings import PredictSettings
from vcray.captions.tokens import Texts
from vcray.pipelines.captions.inputs import MODEL_KIND, read_model, say_cut
from vcray.pipelines.captions.masking import mask, require_data
from vcray.pipelines.captions.predictions import (
    PARTS,
    TABLE,
    predictions_folder,
    with_effects,
    with_predictions,
)
from vcray.pipelines.placement import Placement
from vcray.pipelines.session import one_session, say_starting
from vcray.progress import progress
from vcray.settings import Device
from vcray.storage.dataset import digest
from vcray.storage.output import Output
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import PathLike, locate
from vcray.system.threads import map_ahead

if TYPE_CHECKING:
    from vcray.captions.model import Model

_CAPTIONS_PER_PART, _MOST_PARTS = 4096, 4096
_THREADS = 16


def predict_rows(
    model_path: PathLike, rows: pa.Table, settings: PredictSettings, device: Device, explain: bool
) -> pa.Table:
    """Predict in this process."""
    model, _ = read_model(model_path)
    captions = rows["caption"].to_pylist()
    predictions = predict_here(model, mask(captions, [model.masking])[0], device)
    rows = _with_predictions(rows, predictions, model, settings)
    return _with_explanations(rows, model, device) if explain else rows


def _with_explanations(rows: pa.Table, model: "Model", device: Device) -> pa.Table:
    """A word is left out after masking, so that the others keep their tags."""
    from vcray.captions.hypernyms.replace import word_by_word
    from vcray.system.hardware import choose_device

    found, captions, changes = choose_device(device), rows["caption"].to_pylist(), []
    masked = [word_by_word(caption, model.masking) for caption in captions]
    with progress(len(rows), "captions explained") as advance:
        for words in masked:
            changes.append(effects(model, words, found))
            advance(1)
    return with_effects(rows, masked, changes)


def predict_here(model: "Model", captions: Texts, device: Device) -> Floats:
    """With progress, on this machine's GPU or CPU. The captions are masked already."""
    from vcray.system.hardware import choose_device

    found = choose_device(device)
    tokens = model.tokenize(captions)
    say_cut(tokens.cut, model)
    with progress(len(tokens), "captions") as advance:
        return model.predict(tokens, found, advance)


@one_session()
def predict_run(
    model_path: PathLike,
    rows: pa.Table,
    output: PathLike,
    settings: PredictSettings,
    placement: Placement,
    *,
    overwrite: bool,
) -> pa.Table:
    """Predict on Ray Data what the output folder still lacks."""
    started = time.monotonic()
    folder = predictions_folder(output, settings, overwrite)
    weights = RunFolder(model_path).finished_record(MODEL_KIND).digests["weights"]
    folder.expect({locate(model_path): len(rows)}, {"model": weights, "input": digest(rows)})
    if folder.is_finished(f"{TABLE}.parquet"):
        return folder.read_table(TABLE)

    model, _ = read_model(model_path)
    require_data([model.masking])
    size = max(_CAPTIONS_PER_PART, -(-len(rows) // _MOST_PARTS))
    parts = {
        f"_part-{start}.float64": rows["caption"].slice(start, size)
        for start in range(0, len(rows), size)
    }
    if todo := {name: captions for name, captions in parts.items() if name not in folder.files}:
        _predict_on_ray(model, todo, folder, placement)
    else:
        folder.begin()
    predictions = np.frombuffer(b"".join(map_ahead(folder.read, parts, _THREADS)), "<f8")
    table = _with_predictions(rows, predictions, model, settings)
    folder.write_table(TABLE, table)
    folder.finish({"captions": len(rows)}, {"predict": time.monotonic() - started}, PARTS)
    return table


def _predict_on_ray(
    model: "Model", todo: dict[str, pa.ChunkedArray], folder: Output, placement: Placement
) -> None:
    total, cut = sum(map(len, todo.values())), 0
    say_starting(f"for {total:,} captions")
    from vcray.pipelines.captions.predict_on_ray import predict_on_ray
    from vcray.pipelines.resources import find_resources
    from vcray.pipelines.runtime import ray_session
    from vcray.pipelines.shared_storage import require_shared

    with ray_session(placement.address, None) as on_cluster, progress(total, "captions") as advance:
        resources = find_resources(placement, on_cluster, elastic=True)
        require_shared([], folder.location)
        folder.begin()
        for counts in predict_on_ray(model, todo, folder, resources, on_cluster):
            cut += counts["cut"]
            advance(counts["captions"])
    say_cut(cut, model)


def _with_predictions(
    rows: pa.Table, predictions: Floats, model: "Model", settings: PredictSettings
) -> pa.Table:
    is_complexity = model.task == "regression" and model.metric == "complexity"
    columns = {"prediction": predictions}
    return with_predictions(rows, columns, settings, is_complexity=is_complexity)
