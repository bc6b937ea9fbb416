"""Prediction on Ray Data: a pool of actors, each of which gets the model once."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import ray.data
import torch

from vcray.captions.hypernyms.replace import hypernymize
from vcray.captions.model import Model
from vcray.pipelines.mailbox import collect_parcel, open_mailbox
from vcray.pipelines.resources import RESTARTS, Resources
from vcray.system.hardware import find_device


class Part(NamedTuple):
    """A part's predictions as little-endian doubles, and how many of its captions were cut."""

    name: str
    predictions: bytes
    cut: int


def predict_on_ray(
    model: Model, parts: dict[str, pa.ChunkedArray], resources: Resources, on_cluster: bool
) -> Iterator[Part]:
    """Each part, as a worker finishes it."""
    dataset = ray.data.from_blocks(
        [pa.table({"name": [name], "captions": [part.to_pylist()]}) for name, part in parts.items()]
    )
    dataset.context.enable_progress_bars = False
    dataset.context.target_max_block_size = 1  # Pass on each part, rather than collect them.
    pool = ray.data.ActorPoolStrategy(min_size=1, max_size=min(resources.workers, len(parts)))
    with open_mailbox(model) as mailbox:
        results = dataset.map_batches(
            _Predictor,
            fn_constructor_args=(mailbox, resources),
            batch_size=1,
            batch_format="pyarrow",
            compute=pool,
            num_cpus=resources.cpus,
            num_gpus=resources.gpus,
            # Ray prints a false alarm for any pool that may restart, so only where nodes can go.
            max_restarts=RESTARTS if on_cluster else 0,
            max_task_retries=RESTARTS,
        )
        for table in results.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            yield from (Part(**row) for row in table.to_pylist())


class _Predictor:
    def __init__(self, mailbox: str, resources: Resources) -> None:
        torch.set_num_threads(resources.threads)
        self._model: Model = collect_parcel(mailbox)
        self._device = find_device(use_gpu=bool(resources.gpus))

    def __call__(self, batch: pa.Table) -> pa.Table:
        (row,) = batch.to_pylist()
        captions, masking = row["captions"], self._model.masking
        tokens = self._model.tokenize([hypernymize(text, [masking])[0] for text in captions])
        predictions = self._model.predict(tokens, self._device).astype("<f8").tobytes()
        return pa.Table.from_pylist([Part(row["name"], predictions, tokens.cut)._asdict()])
