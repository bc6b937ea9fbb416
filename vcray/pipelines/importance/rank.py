"""Rank the objects of new scenes with a run's model. This is quick, and starts no Ray."""

import hashlib
import re
import time
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.importance.model import Model
from vcray.importance.ranking import rank
from vcray.importance.settings import ImportanceSettings, RankSettings, Rule
from vcray.pipelines.importance.files import KIND, MODELS
from vcray.storage.file import join
from vcray.storage.run_folder import RunFolder
from vcray.storage.stage import StageFolder
from vcray.storage.stores import PathLike

_TABLE = "ranking"
_FILE = f"{_TABLE}.parquet"
_parse = lru_cache(maxsize=2)(Model.from_bytes)


class Fitted(NamedTuple):
    """A model, with its run and its rule."""

    model: Model
    run: str
    rule: Rule
    digest: str


def load_model(run: PathLike, rule: Rule | None) -> Fitted:
    """A run's model for a rule: by default, the rule that the run was given."""
    folder = RunFolder(run)
    record = folder.finished_record(KIND)
    rule = ImportanceSettings.of(rule=rule or record.settings["rule"]).rule
    content = folder.read(MODELS[rule])
    model = _parse(content, join(folder.location, MODELS[rule]))
    return Fitted(model, folder.location, rule, hashlib.sha256(content).hexdigest())


def rank_run(
    source: PathLike, fitted: Fitted, output: PathLike | None, overwrite: bool
) -> pa.Table:
    """Rank every scene of a data set; with `output`, store the table there too."""
    started, data = time.monotonic(), AbstractScenes(source)
    if output is None:
        return rank(data.scenes, fitted.model)

    own = re.compile(re.escape(_FILE))
    folder = StageFolder(output, "ranking", own, RankSettings(rule=fitted.rule), overwrite)
    digests = {"model": fitted.digest, "data set": data.digest()}
    folder.expect({data.file.location: len(data.scenes.sizes), fitted.run: 1}, digests)
    if folder.is_finished(_FILE):
        return folder.read_table(_TABLE)
    table = rank(data.scenes, fitted.model)
    folder.begin()
    folder.write_table(_TABLE, table)
    counts = {"scenes": len(data.scenes.sizes), "objects": len(table)}
    folder.finish(counts, {"rank": time.monotonic() - started})
    return table
