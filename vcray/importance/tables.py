"""The columns of the tables of an importance run."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from vcray.importance.scenes import Scenes
from vcray.importance.settings import Rule

Row = dict[str, Any]

BASELINES = ("never", "people", "category", "instance")


def interval_columns(name: str) -> tuple[str, str, str]:
    """Those of a figure, and of the two ends of its 95% interval."""
    return name, f"{name}_low", f"{name}_high"


def _schema(texts: str, counts: str = "", numbers: str = "", figures: str = "") -> pa.Schema:
    intervals = [column for name in figures.split() for column in interval_columns(name)]
    return pa.schema(
        [(name, pa.string()) for name in texts.split()]
        + [(name, pa.int64()) for name in counts.split()]
        + [(name, pa.float64()) for name in numbers.split() + intervals]
    )


RESULTS = _schema(
    "method rule split",
    "objects",
    "average_precision first_important",
    "accuracy balanced_accuracy accuracy_gain mse mse_cut",
)
CRFS = _schema("method rule", "scenes icm_differs", "alpha beta lambda exact_accuracy")
AGREEMENT = _schema("rule curve", "sentences", "threshold", "agreement")
CATEGORY_MEANS = _schema("rule category", "objects", figures="occurrence important")


class Tables(NamedTuple):
    """Each is the Parquet file of its name."""

    results: pa.Table
    predictions: pa.Table
    crfs: pa.Table
    agreement: pa.Table
    categories: pa.Table


class Study(NamedTuple):
    """What the study gives: its tables, and the stored form of each rule's default model."""

    tables: Tables
    models: dict[Rule, bytes]


def object_columns(scenes: Scenes) -> dict[str, pa.Array]:
    """The columns that say which object a row is about."""
    return {
        "scene": pa.array(scenes.scene),
        "object": pa.array(np.arange(len(scenes.kind)) - scenes.starts[scenes.scene]),
        "name": pa.array(scenes.vocabulary.names).take(scenes.kind),
        "category": pa.array(scenes.vocabulary.categories).take(scenes.category),
        **scenes.columns(),
    }
