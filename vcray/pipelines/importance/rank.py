"""Rank the objects of new scenes with a run's model. This is quick, and starts no Ray."""

import re
import time
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.errors import VcrayError
from vcray.importance.model import Model
from vcray.importance.ranking import rank
from vcray.importance.settings import ImportanceSettings, Rule
from vcray.pipelines.importance.files import KIND, MODELS
from vcray.storage.output import open_output
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.stores import PathLike

_parse = lru_cache(maxsize=2)(Model.from_bytes)


class Fitted(NamedTuple):
    """A model, with its run and its rule."""

    model: Model
    run: str
    rule: Rule


def load_model(run: PathLike, rule: Rule | None) -> Fitted:
    """A run's model for a rule: by default, the rule that the run was given."""
    folder = RunFolder(run)
    record = folder.finished_record()
    if record.kind != KIND:
        raise VcrayError(f"{folder.location} holds a {record.kind} run, not an importance model.")
    rule = ImportanceSettings.of(rule=rule or record.settings["rule"]).rule
    try:
        return Fitted(_parse(folder.read(MODELS[rule])), folder.location, rule)
    except ValueError as error:
        raise VcrayError(f"Cannot use {MODELS[rule]} in {folder.location}: {error}.") from None


def rank_run(
    source: PathLike, fitted: Fitted, output: PathLike | None, overwrite: bool
) -> pa.Table:
    """Rank every scene of a data set; with `output`, store the table there too."""
    started, data = time.monotonic(), AbstractScenes(source)
    if output is None:
        return rank(data.scenes, fitted.model)

    folder = RunFolder(output)
    earlier, _ = open_output(folder.location, "ranking", re.compile(r"ranking\.parquet"))
    settings = {"model": fitted.run, "rule": fitted.rule}
    inputs = {data.file.location: len(data.scenes.sizes)}
    is_other = earlier and (earlier.settings, earlier.inputs.keys()) != (settings, inputs.keys())
    if earlier and is_other and not overwrite:
        raise VcrayError(
            f"{folder.location} holds the ranking of {', '.join(earlier.inputs)} by the "
            f"{earlier.settings['rule']} model of {earlier.settings['model']}.\n"
            "Choose another output folder, or give --overwrite to replace it."
        )
    record = RunRecord(kind="ranking", settings=settings, inputs=inputs)
    record.write(folder.location)
    table = rank(data.scenes, fitted.model)
    folder.write_table("ranking", table)
    counts = {"scenes": len(data.scenes.sizes), "objects": len(table)}
    record.finish(counts, {"rank": time.monotonic() - started}).write(folder.location)
    return table
