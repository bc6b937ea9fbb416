"""Prediction on Ray Data: a pool of actors, each of which gets the model once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import ray
import ray.data
import torch

from vcray.captions.hardware import find_device
from vcray.captions.model import Model
from vcray.errors import VcrayError
from vcray.pipelines.captions.resources import Resources
from vcray.pipelines.runtime import first_line

_RESTARTS = 3


class Part(NamedTuple):
    """A part's predictions as little-endian doubles, and how many of its captions were cut."""

    name: str
    predictions: bytes
    cut: int


def predict_on_ray(
    model: Model, parts: dict[str, pa.ChunkedArray], resources: Resources
) -> Iterator[Part]:
    """Each part, as a worker finishes it."""
    dataset = ray.data.from_blocks(
        [pa.table({"name": [name], "captions": [part.to_pylist()]}) for name, part in parts.items()]
    )
    dataset.context.enable_progress_bars = False
    results = dataset.map_batches(
        _Predictor,
        fn_constructor_args=([ray.put(model)], resources),
        batch_size=1,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(resources.workers, len(parts))),
        num_cpus=resources.cpus,
        num_gpus=resources.gpus,
        max_restarts=_RESTARTS,
        max_task_retries=_RESTARTS,
    )
    try:
        for table in results.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            yield from (Part(**row) for row in table.to_pylist())
    except ray.exceptions.RayError as error:
        raise VcrayError(f"Ray failed: {first_line(error)}") from error


class _Predictor:
    def __init__(self, model: list[Any], resources: Resources) -> None:
        torch.set_num_threads(resources.threads)
        self._model: Model = ray.get(model[0])
        self._device = find_device(use_gpu=bool(resources.gpus))

    def __call__(self, batch: pa.Table) -> pa.Table:
        (row,) = batch.to_pylist()
        tokens = self._model.tokenize(row["captions"])
        predictions = self._model.predict(tokens, self._device).astype("<f8").tobytes()
        return pa.Table.from_pylist([Part(row["name"], predictions, tokens.cut)._asdict()])
