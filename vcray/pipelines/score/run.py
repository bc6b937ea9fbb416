"""A score run: list the inputs, score what is missing, and merge."""

import time
from collections.abc import Iterable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.archives import Archive, ArchiveIndex
from vcray.datasets.images.listing import Listing
from vcray.pipelines.score import rerun
from vcray.pipelines.score.entries import from_table, to_table
from vcray.pipelines.score.job import Job
from vcray.pipelines.score.result import ScoreResult
from vcray.pipelines.score.rows import Row, score_in_threads
from vcray.pipelines.score.scorers import load_networks, make_scorer
from vcray.pipelines.score.work import Work, remaining_work, within_reach
from vcray.pipelines.session import is_on_cluster, one_session, say_starting
from vcray.progress import progress
from vcray.settings import Device
from vcray.storage.record import FORMAT_VERSION, RunRecord
from vcray.storage.score_folder import ScoreFolder
from vcray.storage.scores import read_archive_index, schema_with
from vcray.storage.stores import PathLike, locate


@one_session()
def score_run(
    inputs: Iterable[PathLike],
    output: PathLike,
    settings: ScoreSettings,
    *,
    overwrite: bool = False,
    prune: bool = False,
    address: str | None = None,
    workers: int | None = None,
    device: Device = "auto",
) -> ScoreResult:
    """Bring the output folder to the table that these inputs and settings give."""
    started = time.monotonic()
    folder = ScoreFolder(locate(output), overwrite=overwrite)
    earlier = None if overwrite else folder.record
    scorer = rerun.extended_scorer(earlier, settings, folder) if earlier else make_scorer(settings)
    folder.schema = schema_with(scorer.settings.computed)

    on_cluster = is_on_cluster(address)
    index = ArchiveIndex(
        read_archive_index(folder.location), partial(_list_on_ray, address) if on_cluster else None
    )
    listing = Listing(inputs, index, skip=folder.location)
    work = _plan(listing, folder, earlier, scorer, prune)
    pa.default_memory_pool().release_unused()
    job = Job.prepare(scorer, work, device, workers, on_cluster)
    listed = time.monotonic()

    record = _record(scorer, listing, earlier, work)
    is_news = not (earlier and earlier.finished and earlier.inputs == record.inputs)
    is_news = is_news or work.changes_rows or folder.needs_repair
    is_news = is_news or rerun.whole_heads(record, folder).keys() != scorer.heads.keys()
    if is_news:
        folder.begin(record, afresh=not earlier)
        for name, head in scorer.heads.items():
            folder.write_head(name, head.to_bytes())
    folder.keep(work.keep, work.now)
    if index.has_changed:
        folder.write_archive_index(index.to_bytes())
    if work.needs_ray:
        _score_on_ray(work, folder, job, address)
    elif len(work.todo):
        folder.add(pa.Table.from_pylist(_retry_here(work.todo, scorer, workers), folder.schema))
    scored = time.monotonic()

    reuse, outdated = work.outcome(folder.completed)
    table = folder.merge() if is_news else folder.take_rows()
    ended = time.monotonic()
    result = ScoreResult.of(table, listing.passed_over, ended - started, scorer.reference, reuse)
    if is_news:
        timings = {"list": listed - started, "score": scored - listed, "merge": ended - scored}
        record = record.model_copy(update={"outdated": outdated})
        folder.claim.write(record.finish(result.summary.counts, timings))
    return result


def _plan(
    listing: Listing,
    folder: ScoreFolder,
    earlier: RunRecord | None,
    scorer: Scorer,
    prune: bool,
) -> Work:
    entries = to_table(listing)
    if earlier:
        rerun.refuse_lost_inputs(earlier, listing.counts, folder.location, prune=prune)
    stored = folder.load() if earlier else folder.schema.empty_table()
    entries = within_reach(entries, stored)
    rerun.refuse_broken_archives(entries, stored, folder.location)
    pa.default_memory_pool().release_unused()
    outdated = rerun.outdated_rows(earlier, stored, scorer.settings.max_side)
    work = remaining_work(
        entries, stored, ["width", "height", *scorer.columns], outdated, prune=prune
    )
    if earlier and earlier.first_format == 1:  # It gains a column only once it can fill that.
        gains_metric = not all(map(folder.has_column, scorer.metrics))  # Each image is read again.
        fills = {"away": pc.any(work.now["away"]).as_py(), "grey": gains_metric}
        unfilled = {name for name in fills if not (fills[name] or folder.has_column(name))}
        folder.schema = pa.schema(field for field in folder.schema if field.name not in unfilled)
    return work


def _record(scorer: Scorer, listing: Listing, earlier: RunRecord | None, work: Work) -> RunRecord:
    first_format = earlier.first_format if earlier else FORMAT_VERSION
    return RunRecord(
        kind="score",
        settings=scorer.settings.model_dump(),
        inputs=listing.counts,
        digests={name: head.digest for name, head in scorer.heads.items()},
        upgraded_from=first_format if first_format < FORMAT_VERSION else None,
        outdated=work.outdated.to_pylist(),
    )


def _list_on_ray(address: str | None, archives: list[Archive]) -> list[bytes | None]:
    from vcray.pipelines.score.list_on_ray import list_on_ray

    return list_on_ray(archives, address)


def _retry_here(todo: pa.Table, scorer: Scorer, workers: int | None) -> list[Row]:
    """These have failed before, so a network is loaded only if one of them now decodes."""
    rows = list(score_in_threads(from_table(todo), Scorer(scorer.settings), workers))
    if scorer.metrics and not all(row["error"] for row in rows):
        return list(score_in_threads(from_table(todo), load_networks(scorer, "cpu"), workers))
    return rows


def _score_on_ray(work: Work, folder: ScoreFolder, job: Job, address: str | None) -> None:
    total = len(work.todo) + len(work.lacking)
    say_starting(f"for {total:,} images")
    from vcray.pipelines.runtime import ray_session
    from vcray.pipelines.score.distribute import score_on_ray

    with (
        ray_session(address, job.workers) as on_cluster,
        progress(total, "images") as advance,
    ):
        for entries in filter(len, (work.todo, work.lacking)):
            with folder.writer(completes=entries is work.lacking) as write:
                for rows in score_on_ray(entries, job, on_cluster):
                    write(rows)
                    advance(len(rows))
