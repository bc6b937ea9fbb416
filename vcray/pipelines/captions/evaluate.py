"""A model and the baseline on one split of a data set: a row for each, overall and by domain."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from vcray.captions.domains import select
from vcray.captions.evaluation import baseline_predictor, evaluate
from vcray.captions.settings import ALL
from vcray.captions.tokens import Rows
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.captions.inputs import Dataset, read_model
from vcray.pipelines.captions.masking import mask
from vcray.pipelines.captions.predict import predict_here
from vcray.pipelines.placement import Placement
from vcray.pipelines.session import is_in_busy_worker, is_on_cluster, one_session
from vcray.progress import say
from vcray.settings import Device
from vcray.storage.stores import PathLike
from vcray.system.extras import require_extra

if TYPE_CHECKING:
    from vcray.captions.model import Model


def _with_intervals(*names: str) -> dict[str, pa.DataType]:
    return {name + end: pa.float64() for name in names for end in ("", "_low", "_high")}


SCHEMA = pa.schema(
    {
        "model": pa.string(),
        "task": pa.string(),
        "seed": pa.int64(),
        "trained_on": pa.string(),
        "level": pa.int8(),
        "evaluated_on": pa.string(),
        "split": pa.string(),
        "captions": pa.int64(),
        **_with_intervals("loss", "accuracy", "baseline_accuracy", "average_precision", "pearson"),
        "p_value": pa.float64(),
        **_with_intervals("pearson_per_image"),
        "error": pa.string(),
    }
)


@one_session(needs_workers=False)  # Masking may have started Ray already.
def evaluate_run(
    model_path: PathLike, dataset: PathLike, split: str, placement: Placement
) -> pa.Table:
    """The figures of section 6.1, with their intervals. On a cluster, a worker finds them."""
    if split not in {"val", "test"}:
        raise UsageError(f"--split is {split!r}: it should be 'val' or 'test'.")
    require_extra("text")
    data = Dataset.read(dataset)
    model, record = read_model(model_path)
    if model.metric != data.metric:
        raise VcrayError(
            f"The model predicts {model.metric}, but the data set is of {data.metric}."
        )
    if record.digests["data set"] != data.digest:
        say("The model learnt from another data set, whose training images may be in this split.")
    if model.masking.level:
        (captions,) = mask(data.table["caption"].to_pylist(), [model.masking], placement.address)
        place = data.table.column_names.index("caption")
        data = replace(data, table=data.table.set_column(place, "caption", pa.array(captions)))
    if not is_on_cluster(placement.address) or is_in_busy_worker():
        return _figures(model, data, split, placement.device)
    from vcray.pipelines.resources import on_a_worker

    return on_a_worker(partial(_figures, model, data, split), placement)


def _figures(model: "Model", data: Dataset, split: str, device: Device) -> pa.Table:
    domain = model.domain if model.domain in data.splits["train"].domains else ALL
    learn_from = select(data.splits, model.task, domain)
    if learn_from.lack:  # In another data set than the model's own.
        learn_from = select(data.splits, model.task, ALL)

    def captions(name: str, rows: Rows) -> Any:
        return data.examples(name).captions[rows]

    predictors = {
        "encoder": lambda name, rows: predict_here(model, captions(name, rows), device),
        "tfidf": baseline_predictor(model.task, data.splits, learn_from, captions),
    }
    cell: dict[str, Any] = {"task": model.task, "seed": model.seed}
    cell |= {"trained_on": model.domain, "level": model.masking.level}
    rows = [
        {"model": name, **cell, **row}
        for name, predict in predictors.items()
        for row in evaluate(model.task, predict, data.splits, [split])[0]
    ]
    return pa.Table.from_pylist(rows, SCHEMA)
