"""A grid's tables. docs/study.md describes them."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from vcray.pipelines.captions import evaluate
from vcray.pipelines.captions.grid.plan import Cell, Trial
from vcray.pipelines.captions.inputs import Dataset

Rows = list[dict[str, Any]]

FAILED = "trial failed: "
EVALUATED = ("val", "test")
_BINS = np.linspace(0, 1, 21)
_CELL = {name: evaluate.SCHEMA.field(name).type for name in Cell._fields}

# In the order of writing. A cell is finished once `results` has it.
BY_CELL = {
    "examples": pa.schema(
        _CELL
        | dict.fromkeys(("kind", "image", "caption"), pa.string())
        | dict.fromkeys(("prediction", "truth"), pa.float64())
        | {"words": pa.list_(pa.string()), "effects": pa.list_(pa.float64())}
    ),
    "trials": pa.schema(
        _CELL
        | dict.fromkeys(("captions", "epochs", "best_epoch"), pa.int64())
        | {"started": pa.timestamp("ms", "UTC")}
        | {f"{step}_seconds": pa.float64() for step in ("overhead", "train", "evaluate")}
        | {"error": pa.string()}
    ),
    "results": evaluate.SCHEMA,
}


class TrialRows(NamedTuple):
    """A trial's rows for each table, without the cell's columns."""

    cell: Cell
    rows: dict[str, Rows]


def without_model(trial: Trial, data: Dataset, reason: str) -> TrialRows:
    """The rows that a model would have had, each with the reason."""
    results = [
        {"model": "encoder", "evaluated_on": domain, "split": split, "error": reason}
        | {"captions": len(data.splits[split].rows(trial.cell.task, domain))}
        for split in EVALUATED
        for domain in data.splits[split].domains
    ]
    about = {"captions": trial.captions, "epochs": 0, "error": reason}
    return TrialRows(trial.cell, {"trials": [about], "results": results})


def count_cells(trials: pa.Table) -> dict[str, int]:
    """How many have a model, how many a trial that failed, and how many too little to learn."""
    errors = list(filter(None, trials["error"].to_pylist()))
    trained, failed = len(trials) - len(errors), sum(e.startswith(FAILED) for e in errors)
    return {"trained": trained, "failed": failed, "not_trainable": len(errors) - failed}


def sizes(data: Dataset) -> pa.Table:
    """What Tables 2 and 4 and Figure 4 show."""
    rows = []
    for task in ("classification", "regression"):
        for name, split in data.splits.items():
            for domain in split.domains:
                chosen = split.rows(task, domain)
                labels = split.examples.labels[chosen]
                rows.append(
                    {"task": task, "split": name, "domain": domain, "captions": len(chosen)}
                    | {"images": len(np.unique(split.examples.images[chosen]))}
                    | {"complex": (labels == 1).sum(), "noncomplex": (labels == 0).sum()}
                )
    return pa.Table.from_pylist(rows)


def histogram(data: Dataset) -> pa.Table:
    """What Figure 3 shows: how many images have a target in each twentieth of 0 to 1."""
    rows = []
    for name, (examples, _) in data.splits.items():
        first_captions = np.unique(examples.images, return_index=True)[1]
        counts = np.histogram(examples.targets[first_captions], _BINS)[0]
        rows += [
            {"split": name, "low": low, "high": high, "images": count}
            for low, high, count in zip(_BINS, _BINS[1:], counts, strict=False)
        ]
    return pa.Table.from_pylist(rows)
