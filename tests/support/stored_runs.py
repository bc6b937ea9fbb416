"""Runs' folders made without Ray, for the tests of what reads them."""

import pyarrow.parquet as pq

import vcray
from vcray.complexity.settings import ScoreSettings
from vcray.pipelines.score.scorers import make_scorer
from vcray.storage.record import RunRecord
from vcray.storage.scores import HEAD_FILE
from vcray.storage.stores import locate


def store_run(folder, kind, tables, *, settings=None, inputs=None, finished=True, **more):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet")
    record = RunRecord(
        kind=kind, settings=settings or {}, inputs=inputs or {}, finished=finished, **more
    )
    record.write(str(folder))
    return folder


def store_scores(folder, table, inputs=(), **settings):
    scorer = make_scorer(ScoreSettings(**settings))
    store_run(
        folder,
        "score",
        {f"scores-00000-{'0' * 16}": table},
        settings=scorer.settings.model_dump(),
        inputs=dict.fromkeys(map(locate, inputs), 1),
        digests={name: head.digest for name, head in scorer.heads.items()},
    )
    for name, head in scorer.heads.items():
        (folder / HEAD_FILE.format(name)).write_bytes(head.to_bytes())
    return folder


def scored_run(folder, *inputs, **settings):
    """What `vcray score INPUTS -o FOLDER` leaves."""
    return store_scores(folder, vcray.score(inputs, **settings).table, inputs, **settings)
