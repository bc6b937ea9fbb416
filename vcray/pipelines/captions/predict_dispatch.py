"""Where `predict` begins: it checks the options, reads the captions and picks a predictor."""

import os
from collections.abc import Iterable

import pyarrow as pa

from vcray.captions import builtin
from vcray.captions.settings import PredictSettings
from vcray.errors import UsageError
from vcray.pipelines.captions.masking import caption_list
from vcray.pipelines.captions.predict import predict_rows, predict_run
from vcray.pipelines.captions.predict_builtin import builtin_rows, builtin_run
from vcray.pipelines.captions.predictions import read_captions
from vcray.pipelines.placement import Placement
from vcray.storage.stores import PathLike, locate, store_of
from vcray.system.extras import require_extra


def predict_captions(
    model: PathLike,
    captions: str | Iterable[str],
    table: PathLike | None,
    output: PathLike | None,
    settings: PredictSettings,
    placement: Placement,
    *,
    explain: bool,
    overwrite: bool,
) -> pa.Table:
    """A row for each of the captions, or for each row of the table, in their order."""
    sentences = caption_list(captions)
    _check_model(model, placement)
    if bool(sentences) == (table is not None):
        raise UsageError("Give either captions, or a table of them with --input.")
    if settings.per_image and table is None:
        raise UsageError("--per-image needs a table of image and caption: add --input TABLE.")
    if output is None and (placement.address or placement.workers or overwrite):
        raise UsageError("--address, --workers and --overwrite go with an output folder: add -o.")
    if explain and (output is not None or settings.per_image):
        raise UsageError("--explain prints captions: leave out -o and --per-image.")

    if table is None:
        rows = pa.table({"caption": [sentence.strip() for sentence in sentences]})
    else:
        rows = read_captions(table, settings)

    if model == builtin.NAME:
        if output is None:
            return builtin_rows(rows, settings, explain=explain)
        return builtin_run(rows, output, settings, overwrite=overwrite)
    require_extra("text")
    if output is None:
        return predict_rows(model, rows, settings, placement.device, explain)
    return predict_run(model, rows, output, settings, placement, overwrite=overwrite)


def _check_model(model: PathLike, placement: Placement) -> None:
    if model == builtin.NAME:
        if placement.address or placement.workers or placement.device == "gpu":
            raise UsageError(
                "builtin runs in this process: leave out --address, --workers and --device."
            )
    elif not store_of(location := locate(model)).stat(location):
        raise UsageError(
            f"The model is missing: {os.fspath(model)!r} is not a folder from `vcray train`.\n"
            'Name the model first, and then the captions: vcray predict builtin "a sentence"'
        )
