"""A study: check, score, split, train both tasks, run the grid, and report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

from vcray.captions.recipes import Task
from vcray.datasets.captions.coco_layout import find_layout
from vcray.pipelines.captions.grid.folder import grid_files
from vcray.pipelines.captions.grid.run import GridResult, grid_run
from vcray.pipelines.captions.model_folder import model_files
from vcray.pipelines.captions.split import SplitResult, split_run
from vcray.pipelines.captions.train import TrainResult, train_run
from vcray.pipelines.placement import GridPlacement, Placement
from vcray.pipelines.score.run import score_run
from vcray.pipelines.score.summary import Summary
from vcray.pipelines.session import one_session
from vcray.pipelines.study.checks import check_all
from vcray.pipelines.study.folder import REPORTS, StudyFolder
from vcray.pipelines.study.importance import ImportanceStages
from vcray.progress import say
from vcray.storage.catalog import COCO_IMPORTANCE, STAGES
from vcray.storage.stores import store_of

Report = Callable[..., object]
"""Writes the page of a run to a file, and may be given `scores` to join it with."""


@dataclass(frozen=True)
class StudyResult:
    """What each stage gave, now or earlier."""

    folder: str
    scores: Summary = field(repr=False)
    dataset: SplitResult = field(repr=False)
    models: dict[Task, TrainResult] = field(repr=False)
    grid: GridResult = field(repr=False)
    reports: list[str]


@one_session()
def study_run(
    coco: str,
    scenes: str | None,
    folder: StudyFolder,
    placement: GridPlacement,
    checkpoint_seconds: float,
    report: Report,
) -> StudyResult:
    """Bring each stage to what the study's settings give. Ray starts only if one has work left."""
    settings, address = folder.settings, placement.address
    for_training = Placement(**placement.model_dump(include=set(Placement.model_fields)))
    if not folder.is_finished([coco, scenes] if scenes else [coco]):
        check_all(coco, scenes, folder, for_training)
        folder.begin()
    layout = find_layout(coco)
    importance = ImportanceStages(folder, coco, scenes, address)
    score = partial(
        score_run,
        inputs=layout.images,
        settings=settings.score,
        # So never a cluster's GPUs.
        placement=Placement(address=address, device="cpu" if placement.device == "cpu" else "auto"),
    )
    scores = folder.run(_announced("scores"), score).summary
    split = partial(
        split_run, folder.stage("scores"), layout.annotations, test=None, settings=settings.split
    )
    dataset = folder.run(_announced("dataset"), split)
    models = {}
    for task in get_args(Task):
        train = partial(
            train_run,
            folder.stage("dataset"),
            settings=settings.train.model_copy(update={"task": task}),
            placement=for_training,
            checkpoint_seconds=checkpoint_seconds,
        )
        models[task] = folder.run_keeping_earlier(_announced(f"models/{task}"), train, model_files)
    trials = partial(
        grid_run,
        folder.stage("dataset"),
        settings=settings.grid,
        placement=placement,
        dry_run=False,
    )
    grid = folder.run_keeping_earlier(
        _announced("grid"), trials, grid_files, is_complete=lambda result: not result.failed
    )
    inputs = {coco: scores.counts["images"]} | importance.finish()
    reports = _write_reports(folder, report)
    folder.finish(inputs, {"images": scores.scored, "captions": len(dataset.table)})
    return StudyResult(folder.location, scores, dataset, models, grid, reports)


def _announced(stage: str) -> str:
    say(f"== {stage}")
    return stage


def _write_reports(folder: StudyFolder, report: Report) -> list[str]:
    """Only those that are missing, or whose stage has changed."""
    say(f"== {REPORTS}")
    stages = [name for name in STAGES if name in folder.ran]
    pages = {name: folder.stage(f"{REPORTS}/{name.split('/')[-1]}.html") for name in stages}
    for name, page in pages.items():
        is_joined = name == COCO_IMPORTANCE and "distinct_regions" in folder.settings.score.computed
        sources = [name, "scores"] if is_joined else [name]
        if any(map(folder.has_changed, sources)) or not store_of(page).stat(page):
            report(folder.stage(name), page, scores=folder.stage("scores") if is_joined else None)
    return list(pages.values())
