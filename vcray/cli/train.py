"""`vcray train`."""

from typing import Annotated

from cyclopts import Parameter

from vcray.captions.settings import TrainSettings
from vcray.cli.printing import print_json, printable
from vcray.pipelines.placement import CHECKPOINT_SECONDS, Placement


def train(
    dataset: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    json: bool = False,
    overwrite: bool = False,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    settings: Annotated[TrainSettings, Parameter(name="*", group="Settings")] = TrainSettings(),
    placement: Annotated[Placement, Parameter(name="*", group="Where")] = Placement(),
) -> None:
    """Fine-tune a text encoder to predict complexity from captions.

    Args:
        dataset: A folder that `vcray split` wrote.
        output: The model's folder, local or s3://. The same command again resumes a killed run.
        json: Print each epoch's figures on val as JSON Lines, and nothing else.
        overwrite: Train afresh. This removes only what vcray wrote.
        checkpoint_seconds: How long to train between checkpoints.
    """
    from vcray.pipelines.captions.train import train_run

    result = train_run(
        dataset,
        output,
        settings,
        placement,
        overwrite=overwrite,
        checkpoint_seconds=checkpoint_seconds,
    )
    if json:
        print_json(epoch._asdict() for epoch in result.epochs)
    else:
        print(f"Kept epoch {result.best.epoch} of {len(result.epochs)}: {result.best}")
        print(printable(f"The model is in {output}"))
