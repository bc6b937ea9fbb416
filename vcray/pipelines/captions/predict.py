"""Predictions for captions: in this process, or on Ray Data into a folder."""

import re
import time
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vcray.captions.explanation import effects
from vcray.captions.metrics import Floats
from vcray.captions.settings import PredictSettings
from vcray.captions.tokens import Texts
from vcray.complexity.scale import regions_of
from vcray.datasets.keys import KEY_COLUMNS, keys_of
from vcray.datasets.tables import read_table
from vcray.errors import VcrayError
from vcray.pipelines.captions.inputs import MODEL_KIND, read_model, say_cut
from vcray.pipelines.captions.masking import mask, require_data
from vcray.pipelines.placement import Placement
from vcray.pipelines.session import one_session, say_starting
from vcray.progress import progress, say
from vcray.settings import Device
from vcray.storage.dataset import digest
from vcray.storage.run_folder import RunFolder
from vcray.storage.stage import StageFolder
from vcray.storage.stores import PathLike, locate

if TYPE_CHECKING:
    from vcray.captions.model import Model

_TABLE = "predictions"
_PARTS = r"_part-\d+\.float64"  # A part's predictions, kept until the table is whole.
_OWN = re.compile(rf"{_TABLE}\.parquet|{_PARTS}")
_CAPTIONS_PER_PART, _MOST_PARTS = 4096, 4096


def read_captions(table: PathLike, settings: PredictSettings) -> pa.Table:
    """A user's table as `caption`, after `image` and `image_id` if it names images."""
    found = read_table(locate(table), ["caption", *KEY_COLUMNS])
    columns = {"caption": pa.array(found.texts(found.require("caption")), pa.large_string())}
    if not len(found):
        raise VcrayError(f"{found.location} holds no captions.")
    if settings.per_image or any(name in found for name in KEY_COLUMNS):
        images, ids = zip(*keys_of(found), strict=True)
        if settings.per_image and not all(images):
            raise VcrayError(f"Caption {images.index('') + 1} of {found.location} has no image.")
        columns = {"image": pa.array(images), "image_id": pa.array(ids, pa.int64()), **columns}
    return pa.table(columns)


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
    from vcray.hardware import choose_device

    found, captions, changes = choose_device(device), rows["caption"].to_pylist(), []
    masked = [word_by_word(caption, model.masking) for caption in captions]
    with progress(len(rows), "captions explained") as advance:
        for words in masked:
            changes.append(effects(model, words, found))
            advance(1)
    texts, numbers = pa.list_(pa.string()), pa.list_(pa.float64())
    rows = rows.append_column("words", pa.array(map(str.split, captions), texts))
    rows = rows.append_column("masked", pa.array(masked, texts))
    return rows.append_column("effects", pa.array(changes, numbers))


def predict_here(model: "Model", captions: Texts, device: Device) -> Floats:
    """With progress, on this machine's GPU or CPU. The captions are masked already."""
    from vcray.hardware import choose_device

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
    folder = StageFolder(output, "predict", _OWN, settings, overwrite)
    weights = RunFolder(model_path).finished_record(MODEL_KIND).digests["weights"]
    folder.expect({locate(model_path): len(rows)}, {"model": weights, "input": digest(rows)})
    if folder.is_finished(f"{_TABLE}.parquet"):
        return folder.read_table(_TABLE)

    model, _ = read_model(model_path)
    require_data([model.masking])
    size = max(_CAPTIONS_PER_PART, -(-len(rows) // _MOST_PARTS))
    parts = {
        f"_part-{start}.float64": rows["caption"].slice(start, size)
        for start in range(0, len(rows), size)
    }
    done = {name: folder.read(name) for name in parts if name in folder.files}
    todo = {name: captions for name, captions in parts.items() if name not in done}
    cut = _predict_on_ray(model, todo, done, folder, placement) if todo else 0
    say_cut(cut, model)

    predictions = np.frombuffer(b"".join(done[name] for name in parts), "<f8")
    table = _with_predictions(rows, predictions, model, settings)
    folder.write_table(_TABLE, table)
    folder.finish({"captions": len(rows)}, {"predict": time.monotonic() - started}, _PARTS)
    return table


def _predict_on_ray(
    model: "Model",
    todo: dict[str, pa.ChunkedArray],
    done: dict[str, bytes],
    folder: StageFolder,
    placement: Placement,
) -> int:
    """Add each part to the folder and to `done` as it comes. The value is how many were cut."""
    total, cut = sum(map(len, todo.values())), 0
    say_starting(f"for {total:,} captions")
    from vcray.pipelines.captions.predict_on_ray import predict_on_ray
    from vcray.pipelines.resources import find_resources
    from vcray.pipelines.runtime import ray_session

    with ray_session(placement.address, None) as on_cluster, progress(total, "captions") as advance:
        resources = find_resources(placement, on_cluster, elastic=True)
        folder.begin()
        for part in predict_on_ray(model, todo, resources, on_cluster):
            done[part.name] = part.predictions
            folder.write(part.name, part.predictions)
            cut += part.cut
            advance(len(todo[part.name]))
    return cut


def _with_predictions(
    rows: pa.Table, predictions: Floats, model: "Model", settings: PredictSettings
) -> pa.Table:
    """A blank caption keeps its row, so that rows still line up, but has no prediction."""
    is_blank = pc.equal(rows["caption"], "").to_numpy()
    if is_blank.any():
        say(f"Blank captions, which have no prediction: {is_blank.sum():,}")
    rows = rows.append_column("prediction", pa.array(predictions, mask=is_blank))
    if settings.per_image:
        keys = ["image", "image_id"]
        groups = rows.group_by(keys, use_threads=False)
        rows = groups.aggregate([("prediction", "count"), ("prediction", "mean")])
        rows = rows.rename_columns([*keys, "captions", "prediction"])
    if model.task == "regression" and model.metric == "complexity":
        counts = [None if p is None else regions_of(p) for p in rows["prediction"].to_pylist()]
        rows = rows.append_column("distinct_regions", pa.array(counts, pa.float64()))
    return rows
