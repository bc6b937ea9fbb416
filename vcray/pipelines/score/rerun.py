"""Which settings a rerun goes on with, when it must be refused, and when it needs no Ray."""

from contextlib import suppress
from dataclasses import replace

import pyarrow as pa

from vcray.complexity.learned.head import Head
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.errors import VcrayError
from vcray.pipelines.score.plan import Plan
from vcray.pipelines.score.rows import Row, score_in_threads
from vcray.pipelines.score.scorers import make_scorer, read_head
from vcray.pipelines.score.worker import read_rows
from vcray.storage.output import refuse_differences
from vcray.storage.record import RunRecord
from vcray.storage.score_folder import ScoreFolder
from vcray.storage.scores import settings_in
from vcray.storage.stores import store_of

_MOST_WITHOUT_RAY = 1000


def extended_scorer(earlier: RunRecord, settings: ScoreSettings, folder: ScoreFolder) -> Scorer:
    """For the run's metrics and the new ones. Rows scored in two ways must not share a table."""
    before, is_old = ScoreSettings.of(**settings_in(earlier)), earlier.first_format == 1
    if is_old:  # It keeps the defaults that it began with.
        profiles = (settings if "profiles" in settings.model_fields_set else before).profiles
        only = settings.only or before.only
        settings = settings.model_copy(update={"profiles": profiles, "only": only})
    both = {"metric": tuple({*before.metric, *settings.metric}), "head": settings.head}
    both["only"] = tuple({*before.computed, *settings.computed})
    asked, before_too = (each.model_copy(update=both) for each in (settings, before))
    refuse_differences(folder.location, asked.differences(before_too))

    # To name a metric is to ask for the shipped head, and format 1 was shipped with others.
    copies = whole_heads(earlier, folder)
    own = {name: head for name, head in copies.items() if is_old or name not in settings.metric}
    scorer = make_scorer(asked, own)
    others = [
        f"{name} had another --head ({folder.find_head(name) or 'its copy'}"
        f"{'' if name in copies else ' is lost or damaged'})"
        for name, head in scorer.heads.items()
        if earlier.digests.get(name, head.digest) != head.digest
    ]
    refuse_differences(folder.location, others)
    heads = tuple(dict.fromkeys(before.head + settings.head))
    return replace(scorer, settings=scorer.settings.model_copy(update={"head": heads}))


def whole_heads(record: RunRecord, folder: ScoreFolder) -> dict[str, Head]:
    """The folder's copies of the record's heads, but for those that are lost or damaged."""
    heads = {}
    for name, digest in record.digests.items():
        with suppress(VcrayError):
            if (copy := folder.find_head(name)) and (head := read_head(copy)).digest == digest:
                heads[name] = head
    return heads


def columns_of_old_run(schema: pa.Schema, has: set[str], plan: Plan) -> pa.Schema:
    """A run that began in format 1 gains a column only once it can fill that."""
    scores = set(schema.names) - {"away", "grey", "digest"}
    # To add a metric, each image is read again.
    fills = {"away": plan.away, "grey": not scores <= has, "digest": plan.rows or plan.tars}
    unfilled = {name for name in fills if not (fills[name] or name in has)}
    return pa.schema(field for field in schema if field.name not in unfilled)


def refuse_lost_inputs(
    earlier: RunRecord, counts: dict[str, int], folder: str, *, prune: bool
) -> None:
    """A slip of the keyboard, or a disk that is not mounted, must not put a whole input away.

    To `prune` the rows of an input that no longer exists, the command has to leave it out.
    """

    def is_given_up(location: str) -> bool:
        return prune and location not in counts and not store_of(location).stat(location)

    refuse_differences(
        folder,
        [
            f"{location} has no images now"
            if location in counts
            else f"it has images from {location}, which this command does not name"
            for location, count in earlier.inputs.items()
            if count and not counts.get(location) and not is_given_up(location)
        ],
        VcrayError,
    )


def refuse_broken_archives(plan: Plan, folder: str) -> None:
    """Nor must an archive that is half copied, or locked."""
    refuse_differences(folder, plan.broken, VcrayError)


def retry_failures(
    plan: Plan, scorer: Scorer, threads: int | None
) -> list[tuple[Row, Row | None]] | None:
    """If a plan has only a few harmless failures, and they fail again: these rows, and the old.

    That spares a finished run the start of Ray.
    """
    if plan.tars or plan.untried or sum(rows.size for rows in plan.rows) > _MOST_WITHOUT_RAY:
        return None
    failures: list[tuple[Row, Row | None]] = []
    for entries, stored in map(read_rows, plan.rows):
        failures += zip(
            score_in_threads(entries, Scorer(scorer.settings), threads), stored, strict=True
        )
    return failures if all(row["error"] for row, _ in failures) else None
