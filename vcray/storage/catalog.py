"""A run's tables by name, whatever kind of run it is."""

from collections import Counter

import pyarrow as pa

from vcray.storage.file import File, join
from vcray.storage.history import HISTORY, History
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder
from vcray.storage.scores import TABLE_FILE
from vcray.storage.stores import store_of

type Source = list[File] | pa.Table
"""A table's Parquet files, or its rows."""

COCO_IMPORTANCE = "coco_importance"
STAGES = (
    "scores",
    "dataset",
    "models/regression",
    "models/classification",
    "grid",
    "importance",
    COCO_IMPORTANCE,
)
"""The folders of a study's runs."""
_UNPREFIXED = ("scores", "dataset", "grid")


def parquet_files(files: list[File], record: RunRecord | None) -> list[File]:
    """A folder's tables: those that Arrow would not pass over, and in a score run only its own."""
    if record and record.kind == "score":
        files = [file for file in files if TABLE_FILE.fullmatch(file.name)]
    return [file for file in files if file.name.endswith(".parquet") and file.name[0] not in "._"]


def tables_of(folder: str, record: RunRecord) -> dict[str, Source]:
    """Each Parquet file is the table of its name, but those that scoring wrote are `scores`."""
    if record.kind == "study":
        return _study_tables(folder)
    files = [file for file in store_of(folder).children(folder) if not file.is_folder]
    parquet = parquet_files(files, record)
    if record.kind == "score":
        return {"scores": parquet} if parquet else {}
    tables: dict[str, Source] = {file.name.removesuffix(".parquet"): [file] for file in parquet}
    if any(file.name == HISTORY for file in files):
        tables["epochs"] = pa.Table.from_pylist(History.read(RunFolder(folder)).epochs)
    return tables


def _study_tables(root: str) -> dict[str, Source]:
    """A prefixed table is STAGE_NAME, and NAME as well if no other table is called that.

    The two importance studies have the same tables, and the short names are those of clip art.
    """
    found = [
        (stage, name, source)
        for stage in dict.fromkeys(_UNPREFIXED + STAGES)
        if (record := RunRecord.find(join(root, stage)))
        for name, source in tables_of(join(root, stage), record).items()
    ]
    uses = Counter(name for stage, name, _ in found if stage != COCO_IMPORTANCE)
    uses["results"] += 1  # Always the grid's, also before the grid has begun.
    tables = {}
    for stage, name, source in found:
        if stage in _UNPREFIXED or (uses[name] == 1 and stage != COCO_IMPORTANCE):
            tables[name] = source
        if stage not in _UNPREFIXED:
            tables[f"{stage.rpartition('/')[2]}_{name}"] = source
    return tables
