"""A score run: list the inputs, score what is missing, and merge."""

import time
from collections.abc import Iterable
from functools import partial

import pyarrow as pa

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
from vcray.pipelines.session import is_on_cluster, one_session, say_starting
from vcray.progress import progress
from vcray.settings import Device
from vcray.storage.record import RunRecord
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
    address: str | None = None,
    workers: int | None = None,
    device: Device = "auto",
) -> ScoreResult:
    """Bring the output folder to the table that these inputs and settings give."""
    started = time.monotonic()
    folder = ScoreFolder(locate(output))
    earlier = None if overwrite else folder.record
    scorer = rerun.extended_scorer(earlier, settings, folder) if earlier else make_scorer(settings)
    settings, folder.schema = scorer.settings, schema_with(scorer.metrics)

    on_cluster = is_on_cluster(address)
    index = ArchiveIndex(
        read_archive_index(folder.location), partial(_list_on_ray, address) if on_cluster else None
    )
    listing = Listing(inputs, index, skip=folder.location)
    work = _plan(listing, folder, earlier, settings.metric)
    pa.default_memory_pool().release_unused()
    job = Job.prepare(scorer, work, device, workers, on_cluster)
    listed = time.monotonic()

    digests = {name: head.digest for name, head in scorer.heads.items()}
    record = RunRecord(
        kind="score", settings=settings.model_dump(), inputs=listing.counts, digests=digests
    )
    is_news = not (earlier and earlier.finished and earlier.inputs == record.inputs)
    is_news = is_news or len(work.todo) + len(work.lacking) > 0 or not work.keep.all()
    if is_news:
        folder.begin(record, afresh=not earlier)
        for name, head in scorer.heads.items():
            folder.write_head(name, head.to_bytes())
    folder.keep(work.keep, work.names)
    if index.has_changed:
        folder.write_archive_index(index.to_bytes())
    if work.needs_ray:
        _score_on_ray(work, folder, job, address)
    elif len(work.todo):
        folder.add(pa.Table.from_pylist(_retry_here(work.todo, scorer, workers), folder.schema))
    scored = time.monotonic()

    table = folder.merge()
    ended = time.monotonic()
    kept = int(work.keep.sum()) - len(work.lacking)
    result = ScoreResult.of(table, listing.passed_over, ended - started, kept)
    if is_news:
        timings = {"list": listed - started, "score": scored - listed, "merge": ended - scored}
        folder.claim.write(record.finish(result.summary.counts, timings))
    return result


def _plan(
    listing: Listing, folder: ScoreFolder, earlier: RunRecord | None, metrics: tuple[str, ...]
) -> rerun.Work:
    entries = to_table(listing)
    if earlier:
        rerun.refuse_lost_inputs(earlier, listing.counts, folder.location)
    stored = folder.load() if earlier else folder.schema.empty_table()
    rerun.refuse_broken_archives(entries, stored, folder.location)
    pa.default_memory_pool().release_unused()
    return rerun.remaining_work(entries, stored, metrics)


def _list_on_ray(address: str | None, archives: list[Archive]) -> list[bytes | None]:
    from vcray.pipelines.score.list_on_ray import list_on_ray

    return list_on_ray(archives, address)


def _retry_here(todo: pa.Table, scorer: Scorer, workers: int | None) -> list[Row]:
    """These have failed before, so a network is loaded only if one of them now decodes."""
    rows = list(score_in_threads(from_table(todo), Scorer(scorer.settings), workers))
    if scorer.metrics and not all(row["error"] for row in rows):
        return list(score_in_threads(from_table(todo), load_networks(scorer, "cpu"), workers))
    return rows


def _score_on_ray(work: rerun.Work, folder: ScoreFolder, job: Job, address: str | None) -> None:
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
