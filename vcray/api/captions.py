"""The Python calls of the caption commands: split, train, evaluate, predict, hypernymize, grid."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import pyarrow as pa

from vcray.captions.settings import (
    GridSettings,
    HypernymizeSettings,
    PredictSettings,
    SplitSettings,
    TrainSettings,
)
from vcray.pipelines.captions.masking import mask_captions
from vcray.pipelines.captions.split import SplitResult, split_run
from vcray.pipelines.placement import CHECKPOINT_SECONDS, GridPlacement, Placement
from vcray.settings import Device
from vcray.storage.stores import PathLike
from vcray.system.gc_tuning import few_full_collections

if TYPE_CHECKING:
    from vcray.pipelines.captions.grid.run import GridResult
    from vcray.pipelines.captions.train import TrainResult


@few_full_collections()
def split(
    scores: PathLike,
    annotations: PathLike,
    output: PathLike,
    *,
    test: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> SplitResult:
    """Join a run or a table of scores to COCO's annotations or a table of captions.

    `test` is a table of the test images. Further keywords are the fields of `SplitSettings`.
    """
    chosen = SplitSettings.of(**settings)
    return split_run(scores, annotations, output, test, chosen, overwrite=overwrite)


@few_full_collections()
def train(
    dataset: PathLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    device: Device = "auto",
    workers: int | None = None,
    address: str | None = None,
    callbacks: Sequence[Any] = (),
    **settings: Any,
) -> "TrainResult":
    """Fine-tune an encoder on Ray Train. Further keywords are the fields of `TrainSettings`.

    `callbacks` are instances of `ray.train.UserCallback`. They run in Ray's controller process.
    Their metrics have `captions` and `loss`, and after an epoch also `epoch` and `val_loss`.
    """
    chosen = TrainSettings.of(**settings)
    placement = Placement.of(device=device, workers=workers, address=address)
    from vcray.pipelines.captions.train import train_run

    return train_run(
        dataset,
        output,
        chosen,
        placement,
        overwrite=overwrite,
        checkpoint_seconds=checkpoint_seconds,
        callbacks=callbacks,
    )


@few_full_collections()
def evaluate(
    model: PathLike,
    dataset: PathLike,
    *,
    split: Literal["val", "test"] = "val",
    device: Device = "auto",
    address: str | None = None,
) -> pa.Table:
    """The model's figures and the TF-IDF baseline's: a row for all captions, and one a domain.

    `baseline_accuracy` is that of always answering with the larger class. `pearson` is over
    captions, and `pearson_per_image` over images, with their captions' predictions averaged.
    """
    placement = Placement.of(device=device, address=address)
    from vcray.pipelines.captions.evaluate import evaluate_run

    return evaluate_run(model, dataset, split, placement)


@few_full_collections()
def predict(
    model: PathLike,
    captions: str | Iterable[str] = (),
    *,
    input: PathLike | None = None,  # noqa: A002
    output: PathLike | None = None,
    explain: bool = False,
    overwrite: bool = False,
    device: Device = "auto",
    workers: int | None = None,
    address: str | None = None,
    **settings: Any,
) -> pa.Table:
    """A row for each of the captions, or for each row of the table `input`, in their order.

    `model` is "builtin", or a folder from `train`, for which Ray Data does the work if there is an
    `output`. `explain` adds each caption's `words`, their `masked` forms and their `effects`.
    Further keywords are the fields of `PredictSettings`.
    """
    chosen = PredictSettings.of(**settings)
    placement = Placement.of(device=device, workers=workers, address=address)
    from vcray.pipelines.captions.predict_dispatch import predict_captions

    return predict_captions(
        model, captions, input, output, chosen, placement, explain=explain, overwrite=overwrite
    )


@overload
def hypernymize(captions: str, **settings: Any) -> str: ...
@overload
def hypernymize(captions: Iterable[str], **settings: Any) -> list[str]: ...
def hypernymize(captions: str | Iterable[str], **settings: Any) -> str | list[str]:
    """Mask a caption, or each of many. Keywords are the fields of `HypernymizeSettings`."""
    masked = mask_captions(captions, HypernymizeSettings.of(**settings))
    return masked[0] if isinstance(captions, str) else masked


@few_full_collections()
def grid(
    dataset: PathLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    dry_run: bool = False,
    device: Device = "auto",
    workers: int | None = None,
    gpus_per_trial: float | None = None,
    address: str | None = None,
    callbacks: Sequence[Any] = (),
    **settings: Any,
) -> "GridResult":
    """Train a model for each task, domain and level on Ray Tune, and evaluate it on each domain.

    Further keywords are the fields of `GridSettings`. `task`, `domain` and `level` each take one
    value or several. A dry run only plans, and writes nothing. `callbacks` are instances of
    `ray.tune.Callback`, for which a trial's `config` has its `task`, `domain`, `level` and `seed`.
    """
    chosen = GridSettings.of(**settings)
    placement = GridPlacement.of(
        device=device, workers=workers, gpus_per_trial=gpus_per_trial, address=address
    )
    from vcray.pipelines.captions.grid.run import grid_run

    return grid_run(
        dataset,
        output,
        chosen,
        placement,
        overwrite=overwrite,
        dry_run=dry_run,
        callbacks=callbacks,
    )
