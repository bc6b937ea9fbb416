"""Prediction on Ray Data: a pool of actors, each of which gets the model once."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import ray.data
import torch

from vcray.captions.hypernyms.replace import hypernymize
from vcray.captions.model import Model
from vcray.pipelines.resources import RESTARTS, Resources
from vcray.storage.output import Output
from vcray.system.hardware import find_device


def predict_on_ray(
    model: Model,
    parts: dict[str, pa.ChunkedArray],
    folder: Output,
    resources: Resources,
    on_cluster: bool,
) -> Iterator[dict[str, int]]:
    """Workers write the parts. Of each, they say how many `captions` it has and how many `cut`."""
    dataset = ray.data.from_blocks(
        [pa.table({"name": [name], "captions": [part.to_pylist()]}) for name, part in parts.items()]
    )
    dataset.context.enable_progress_bars = False
    dataset.context.target_max_block_size = 1  # Pass on each count, rather than collect them.
    counts = dataset.map_batches(
        _Predictor,
        fn_constructor_args=(ray.put(model), folder, resources),
        batch_size=1,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(resources.workers, len(parts))),
        num_cpus=resources.cpus,
        num_gpus=resources.gpus,
        # Ray prints a false alarm for any pool that may restart, so only where nodes can go.
        max_restarts=RESTARTS if on_cluster else 0,
        max_task_retries=RESTARTS,
    )
    for table in counts.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from table.to_pylist()


class _Predictor:
    def __init__(self, model: Any, folder: Output, resources: Resources) -> None:
        torch.set_num_threads(resources.threads)
        self._model: Model = ray.get(model)
        self._folder, self._device = folder, find_device(use_gpu=bool(resources.gpus))

    def __call__(self, batch: pa.Table) -> pa.Table:
        (part,) = batch.to_pylist()
        masking = self._model.masking
        tokens = self._model.tokenize(
            [hypernymize(text, [masking])[0] for text in part["captions"]]
        )
        predictions = self._model.predict(tokens, self._device)
        self._folder.write(part["name"], predictions.astype("<f8").tobytes())
        return pa.table({"captions": [len(tokens)], "cut": [tokens.cut]})
