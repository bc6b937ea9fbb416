"""From an importance run's tables to its page."""

from typing import NamedTuple

import pyarrow.compute as pc

from vcray.errors import UsageError
from vcray.importance.settings import RULES, ImportanceSettings, Rule
from vcray.importance.tables import BASELINES, Row
from vcray.reports.frame import fill
from vcray.reports.importance.complexity import join_scores
from vcray.reports.importance.figures import agreement_figure, category_figure, trend_figures
from vcray.reports.importance.marks import canvas_of, marks_of
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder

# The paper's accuracies in percent, on test and on val: its Table 1, and the text of section 3.
_QUOTED = {
    "never": (53.0, None),
    "people": (81.1, None),
    "category": (83.6, None),
    "instance": (87.4, None),
    "svm_semantic": (85.2, None),
    "svm_location": (63.4, None),
    "crf_full_probability": (78.5, 86.9),
    "crf_full_correlation": (78.0, 78.5),
    "crf_category_probability": (85.5, 87.4),
    "crf_category_correlation": (83.9, 87.9),
    "crf_category_image": (67.2, None),
}


class Method(NamedTuple):
    """One method under one rule."""

    name: str
    val: Row
    test: Row
    loses_to: list[str]
    """The baselines that are more accurate on test."""


def page(folder: RunFolder, record: RunRecord, scores: str | None = None) -> str:
    """The whole page. `scores` are those of the run's photographs."""
    settings = ImportanceSettings.of(**record.settings)
    results, crfs, agreement, categories, samples = (
        folder.read_table(name).to_pylist()
        for name in ("results", "crfs", "agreement", "categories", "samples")
    )
    objects = folder.read_table("predictions")
    of_photos, trend = "image" in objects.column_names, None
    if scores and not of_photos:
        raise UsageError(f"--scores is for a study of COCO, and {folder.location} is of clip art.")
    if scores:
        trend = join_scores(objects, folder.location, scores, settings)
    for sample in samples:
        rows = objects.filter(pc.field("scene") == sample["scene"]).to_pylist()
        title = rows[0].get("image", f"Scene {sample['scene']}")
        sample |= {
            "title": title,
            "canvas": canvas_of(rows[0]),
            "marks": marks_of(rows, settings.rule),
        }
    rules = sorted(RULES, key=lambda rule: rule != settings.rule)
    curves = ("threshold", "sentences") if agreement else ()
    return fill(
        "importance.html",
        record,
        settings=settings,
        methods={rule: _methods(results, rule) for rule in rules},
        quoted=_QUOTED,
        crfs=crfs,
        agreement=agreement,
        figures={curve: agreement_figure(agreement, curve) for curve in curves}
        | {"categories": category_figure(categories, settings.threshold)},
        samples=samples,
        of_photos=of_photos,
        trend=trend,
        trend_figures=trend_figures(trend.groups) if trend else [],
    )


def _methods(results: list[Row], rule: Rule) -> dict[str, Method]:
    val, test = (
        {row["method"]: row for row in results if (row["rule"], row["split"]) == (rule, split)}
        for split in ("val", "test")
    )
    return {
        name: Method(
            name, val[name], row, [b for b in BASELINES if test[b]["accuracy"] > row["accuracy"]]
        )
        for name, row in test.items()
    }
