"""The whole study, from scenes and sentences to tables and models."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from vcray.errors import UnlearnableError
from vcray.importance import tables
from vcray.importance.agreement import agreement
from vcray.importance.intervals import Bootstrap, with_interval
from vcray.importance.labels import Labelled
from vcray.importance.methods import Comparison, compare_methods
from vcray.importance.occurrence import soft_occurrence
from vcray.importance.scenes import DescribedScene, Scenes, Sentences
from vcray.importance.settings import RULES, ImportanceSettings, Rule
from vcray.importance.split import SceneSplit
from vcray.importance.tables import Row, Study, Tables
from vcray.system.threads import map_ahead


def run_study(
    scenes: Scenes,
    sentences: Sentences,
    described: list[DescribedScene],
    split: SceneSplit,
    settings: ImportanceSettings,
    threads: int,
    on_step: Callable[[str], object],
) -> Study:
    """Label the objects by each rule, and compare the methods on each set of labels.

    People's agreement is measured on the `described` scenes. `on_step` is given a line for the user
    as each step begins, from any thread.
    """
    on_step("Labelling the objects by both rules")
    truths = {
        rule: Labelled(scenes, occurrence, settings.threshold)
        for rule, occurrence in soft_occurrence(scenes, sentences, RULES).items()
    }
    _check_learnable(truths[settings.rule].take(split.train))
    if described:
        on_step("Measuring how well people agree")
    curves = list(agreement(described, scenes.vocabulary, settings))

    def compare(rule: Rule) -> Comparison:
        on_step(f"Fitting and judging the methods under the {rule} rule, which takes longest")
        return compare_methods(truths[rule], split, settings.seed)

    comparisons = dict(zip(RULES, map_ahead(compare, RULES, threads), strict=True))

    def table(schema: pa.Schema, rows: dict[Rule, list[Row]]) -> pa.Table:
        labelled = [row | {"rule": rule} for rule in RULES for row in rows[rule]]
        return pa.Table.from_pylist(labelled, schema)

    used = np.concatenate([split.train, split.val, split.test])
    categories = {r: list(_by_category(truths[r].take(used), settings.seed)) for r in RULES}
    return Study(
        Tables(
            results=table(tables.RESULTS, {rule: comparisons[rule].results for rule in RULES}),
            predictions=_predictions(scenes, split, truths, comparisons),
            crfs=table(tables.CRFS, {rule: comparisons[rule].crfs for rule in RULES}),
            agreement=pa.Table.from_pylist(curves, tables.AGREEMENT),
            categories=table(tables.CATEGORY_MEANS, categories),
        ),
        {rule: comparisons[rule].model.to_bytes() for rule in RULES},
    )


def _check_learnable(train: Labelled) -> None:
    if len(np.unique(train.important)) < 2:
        raise UnlearnableError(
            f"{'Every' if train.important.all() else 'No'} object of the training scenes is "
            f"important at --threshold {train.threshold}, so there is nothing to learn."
        )


def _by_category(truth: Labelled, seed: int) -> Iterator[Row]:
    """Figure 4."""
    scenes = truth.scenes
    draws = Bootstrap(scenes.classes[scenes.scene], seed)
    for number in np.unique(scenes.category):
        among = scenes.category == number
        row: Row = {"category": scenes.vocabulary.categories[number], "objects": int(among.sum())}
        for name in ("occurrence", "important"):
            means = draws.mean(getattr(truth, name), among)
            row |= with_interval(name, means[0], means[1:])
        yield row


def _predictions(
    scenes: Scenes,
    split: SceneSplit,
    truths: dict[Rule, Labelled],
    comparisons: dict[Rule, Comparison],
) -> pa.Table:
    part = np.full(len(scenes.sizes), None)
    part[split.train], part[split.val], part[split.test] = "train", "val", "test"
    columns = tables.object_columns(scenes) | {
        "scene_class": scenes.classes[scenes.scene],
        "split": pa.array(part[scenes.scene], pa.string()),
    }
    for rule, truth in truths.items():
        estimate, is_unknown = comparisons[rule].estimate, np.isnan(truth.occurrence)
        columns |= {
            f"{rule}_occurrence": pa.array(truth.occurrence, mask=is_unknown),
            f"{rule}_important": pa.array(truth.important, mask=is_unknown),
            f"{rule}_score": estimate.score,
            f"{rule}_probability": estimate.probability,
            f"{rule}_predicted": estimate.important,
        }
    return pa.table(columns)
