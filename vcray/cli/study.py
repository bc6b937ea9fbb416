"""`vcray study`."""

import shlex
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.grid import check_trials
from vcray.cli.printing import print_columns, print_table, printable
from vcray.pipelines.placement import CHECKPOINT_SECONDS
from vcray.settings import Device

if TYPE_CHECKING:
    from vcray.pipelines.study.run import StudyResult

_UNTRAINED = {
    "not_trainable": "with too few captions or one class",
    "failed": "failed, which a rerun tries again",
}


def study(
    coco: str,
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    settings: str | None = None,
    scenes: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    device: Annotated[Device, Parameter(group="Where")] = "auto",
    workers: Annotated[int | None, Parameter(group="Where")] = None,
    gpus_per_trial: Annotated[float | None, Parameter(group="Where")] = None,
    address: Annotated[str | None, Parameter(group="Where")] = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
) -> None:
    """Rerun the experiments of both papers on COCO.

    It runs score, split, train, grid and importance in turn, and writes their reports.

    Args:
        coco: A folder with COCO's images and annotations, unpacked or as its zips, local or s3://.
        output: The study's folder, local or s3://. A rerun does what is missing or has changed.
        settings: A YAML file with the sections score, split, train, grid and importance.
            Default: the settings that the study has, or else each stage's defaults.
        scenes: The folder of Abstract Scenes, to study importance in clip art as well.
        json: Print the grid's rows as JSON Lines, and nothing else.
        overwrite: Start afresh, with no earlier settings. This removes only what vcray wrote.
        device: For training and the grid. auto takes running GPUs, and gpu has them started.
        workers: How many processes train a model, and how many trials run at once.
        gpus_per_trial: A trial's share of a GPU. Default: a quarter, or what its memory needs.
        address: HOST:PORT of a Ray cluster's head, or auto. Default: RAY_ADDRESS, or a private Ray.
        checkpoint_seconds: How long to train between checkpoints.
    """
    result = vcray.study(
        coco,
        output,
        settings=settings,
        scenes=scenes,
        overwrite=overwrite,
        checkpoint_seconds=checkpoint_seconds,
        device=device,
        workers=workers,
        gpus_per_trial=gpus_per_trial,
        address=address,
    )
    if json:
        print_table(result.grid.results, json=True)
    else:
        print_columns(_summary(result), "<<")
        page = f"{output.rstrip('/')}/reports/grid.html"
        print()
        print(printable(f"The paper's tables and figures are in {page}"))
        print(printable(f"For the rest: vcray query {shlex.quote(output)}"))
    check_trials(result.grid)


def _summary(result: "StudyResult") -> list[tuple[str, str]]:
    counts, grid = result.scores.counts, result.grid.counts
    cells = [f"{grid['trained']:,} of {len(result.grid.trials):,} cells trained"]
    cells += [f"{grid[kind]:,} {words}" for kind, words in _UNTRAINED.items() if grid[kind]]
    return [
        ("scores", f"{counts['scored']:,} of {counts['images']:,} images"),
        ("dataset", f"{len(result.dataset.table):,} captions"),
        *((task, str(model.best)) for task, model in result.models.items()),
        ("grid", "; ".join(cells)),
        ("reports", ", ".join(page.rpartition("/")[2] for page in result.reports)),
    ]
