"""A score run: list the inputs, plan, score what is missing, and compact.

The driver streams the listing to storage and then holds only where things are. Planning and
compacting go section by section, on the workers unless the run is small.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from vcray.complexity.regions import warm_up
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.datasets.images.listing import Listing
from vcray.pipelines.placement import Placement
from vcray.pipelines.score import moving, rerun
from vcray.pipelines.score.compaction import compact, tally_files
from vcray.pipelines.score.comparison import Comparison
from vcray.pipelines.score.entries import Files, list_files
from vcray.pipelines.score.plan import Plan
from vcray.pipelines.score.planning import Planner, plan_run
from vcray.pipelines.score.publishing import Published, Publisher
from vcray.pipelines.score.result import ScoreResult
from vcray.pipelines.score.scorers import make_scorer, networks_of
from vcray.pipelines.score.shards import Archive, images_in
from vcray.pipelines.score.summary import Reuse, Summary
from vcray.pipelines.score.tally import Tally
from vcray.pipelines.session import is_on_cluster, one_session, say_starting
from vcray.storage.record import FORMAT_VERSION, RunRecord
from vcray.storage.score_files import Survey
from vcray.storage.score_folder import ScoreFolder
from vcray.storage.scores import HEAD_FILE, schema_with
from vcray.storage.stores import PathLike, is_remote, locate


@one_session()
def score_run(
    inputs: Iterable[PathLike],
    output: PathLike,
    settings: ScoreSettings,
    placement: Placement,
    *,
    overwrite: bool = False,
    prune: bool = False,
    moved_from: Iterable[PathLike] = (),
) -> ScoreResult:
    """Bring the output folder to the table that these inputs and settings give."""
    spread = partial(_spread, placement)
    with ScoreFolder(locate(output), spread, overwrite=overwrite) as folder:
        run = _Run(folder, Listing(inputs, skip=folder.location), settings, placement, overwrite)
        run.list_inputs(moved_from, prune)
        if not (summary := run.if_finished(prune)):
            plan = run.plan(prune)
            if run.is_news(plan):
                summary = run.finish(plan, run.score(plan))
            else:
                summary = run.summary(tally_files(folder), plan, Published())
    return ScoreResult.of_run(folder.location, summary)


class _Run:
    """The steps of one command, and what they hand on to each other."""

    def __init__(
        self,
        folder: ScoreFolder,
        listing: Listing,
        settings: ScoreSettings,
        placement: Placement,
        overwrite: bool,
    ) -> None:
        self._started, self._timings = time.monotonic(), dict[str, float]()
        self._folder, self._listing, self._placement = folder, listing, placement
        self._earlier = earlier = None if overwrite else folder.record
        self._scorer = (
            rerun.extended_scorer(earlier, settings, folder) if earlier else make_scorer(settings)
        )
        self._schema = schema_with(self._scorer.settings.computed)
        self._files: Files
        self._planner: Planner
        self._surveys: list[Survey] = []

    def list_inputs(self, moved_from: Iterable[PathLike], prune: bool) -> None:
        """Stream the inputs' files to storage, and let the rows follow those that have moved."""
        folder, inputs = self._folder, self._listing.counts
        moves = moving.find_moves(moved_from, inputs, self._earlier)
        if is_on_cluster(self._placement.address) and not all(
            map(is_remote, (*inputs, folder.location))
        ):
            self._require_shared()
        self._files = list_files(self._listing, folder.scratch)
        if self._earlier and moves:
            prefixes = moving.prefixes_of(moves, self._files)
            moved = moving.with_moves(self._earlier, moves, prefixes)
            counts = {n: self._files.images[n] + self._files.archives[n] for n in inputs}
            rerun.refuse_lost_inputs(moved, counts, folder.location, prune=prune)
            moving.move_rows(folder, self._earlier, moved, prefixes)
            self._earlier = moved

    def if_finished(self, prune: bool) -> Summary | None:
        """If nothing has changed or failed, no archive need be opened. The table is checked."""
        earlier = self._earlier
        if not earlier or earlier.state != self._state() or self._has_new_record(earlier.inputs):
            return None
        tally = tally_files(self._folder)
        if tally.damaged or (prune and tally.away):
            return None
        plan = Plan(kept=tally.scored, passed_over=Counter(earlier.passed_over))
        return self.summary(tally, plan, Published())

    def plan(self, prune: bool) -> Plan:
        """Compare the listing with the stored rows. A refusal leaves the run as it was."""
        folder, earlier, scorer = self._folder, self._earlier, self._scorer
        is_in_format_1 = earlier and earlier.format_version == 1
        comparison = Comparison(
            folder.scratch,
            columns=("width", "height", *scorer.columns),
            generation=folder.writer.generation,
            prune=prune,
            outdated=earlier.outdated if earlier else [],
            outdated_side=scorer.settings.max_side if is_in_format_1 else None,
        )
        self._planner = Planner(folder.location, self._schema, comparison)
        plan, self._surveys = plan_run(self._planner, self._files.blocks, folder)
        counts = self._counts(plan, plan.tars)
        self._listing.refuse_no_images(counts, plan.passed_over)
        if earlier:
            rerun.refuse_lost_inputs(earlier, counts, folder.location, prune=prune)
            rerun.refuse_broken_archives(plan, folder.location)
        if earlier and earlier.first_format == 1:
            has = {name for survey in self._surveys for name in survey.columns}
            self._schema = rerun.columns_of_old_run(self._schema, has, plan)
        return plan

    def is_news(self, plan: Plan) -> bool:
        """Whether anything in the folder has to change."""
        earlier = self._earlier
        return bool(
            not earlier
            or any((plan.rows, plan.tars, plan.changes, plan.damaged))
            or self._has_new_record(self._counts(plan))
            or any(survey.columns != self._schema.names for survey in self._surveys)
            or any(not file.name.startswith("scores-") for file in self._folder.files)
            or (earlier.state and earlier.state != self._state())
        )

    def score(self, plan: Plan) -> Published:
        """Claim the folder, and have the workers read, score and write."""
        folder, placement = self._folder, self._placement
        lacked = {n: m for n, m in self._scorer.metrics.items() if plan.tars or plan.lacking[n]}
        scorer = replace(self._scorer, metrics=lacked)
        failures = rerun.retry_failures(plan, scorer, placement.workers)
        weights = _prepare(scorer, placement) if failures is None else {}
        self._note("list")

        folder.begin(self._record(plan, self._counts(plan, plan.tars)), afresh=not self._earlier)
        folder.delete(file for file in folder.files if file.name in plan.damaged)
        self._surveys = folder.set_columns(self._schema, self._surveys)
        for name, head in self._scorer.heads.items():
            folder.writer.write(HEAD_FILE.format(name), head.to_bytes())
        if failures is not None:
            return Publisher(folder.writer).publish(failures)

        total = images_in([*plan.tars, *plan.rows])
        tars = f"{len(plan.tars):,} tar{'s' * (len(plan.tars) > 1)}"
        say_starting(f"for the images of {tars}" if plan.tars else f"for {total:,} images")
        from vcray.pipelines.score.rounds import score_on_ray

        inputs = self._listing.counts
        return score_on_ray(plan, self._planner, folder, inputs, scorer, weights, placement)

    def finish(self, plan: Plan, outcome: Published) -> Summary:
        """Compact the parts into a few files, in order."""
        folder, counts = self._folder, self._counts(plan)
        self._note("score")
        redone = set(outcome.redone)
        record = self._record(plan, counts).model_copy(update={"timings": dict(self._timings)})
        folder.writer.claim.write(record)  # A worker that was given up can now publish nothing.
        self._listing.refuse_no_images(counts, plan.passed_over)
        stored = [block for survey in self._surveys for block in survey.blocks]
        tally = compact(folder, [*stored, *plan.changes, *outcome.parts])
        self._note("merge")

        summary = self.summary(tally, plan, outcome)
        ending = {
            "outdated": [source for source in plan.outdated if source not in redone],
            "state": "" if outcome.failed else self._state(),
            "passed_over": dict(plan.passed_over),
        }
        record = record.model_copy(update=ending).finish(summary.counts, self._timings)
        folder.writer.claim.write(record)
        return summary

    def summary(self, tally: Tally, plan: Plan, outcome: Published) -> Summary:
        """Of the whole table, and of what this command did."""
        kept = plan.kept + outcome.same_content + outcome.not_completed.total()
        reuse = Reuse(
            kept,
            len(outcome.redone),
            dict(outcome.not_completed),
            outcome.same_content,
            plan.same_size,
        )
        passed_over = self._listing.passed_over + plan.passed_over
        seconds = time.monotonic() - self._started
        return Summary.of(tally, passed_over, seconds, self._scorer.reference, reuse)

    def _counts(self, plan: Plan, unread: Iterable[Archive] = ()) -> dict[str, int]:
        """How many images each input has. A tar that is still to be read counts as one."""
        more = plan.images + Counter(number for tar in unread for number in tar.inputs)
        inputs = enumerate(self._listing.counts)
        return {location: self._files.images[location] + more[n] for n, location in inputs}

    def _record(self, plan: Plan, counts: dict[str, int]) -> RunRecord:
        first_format = self._earlier.first_format if self._earlier else FORMAT_VERSION
        return RunRecord(
            kind="score",
            settings=self._scorer.settings.model_dump(),
            inputs=counts,
            digests={name: head.digest for name, head in self._scorer.heads.items()},
            upgraded_from=first_format if first_format < FORMAT_VERSION else None,
            outdated=plan.outdated,
        )

    def _has_new_record(self, counts: dict[str, int]) -> bool:
        earlier, heads = self._earlier, self._scorer.heads
        if not (earlier and earlier.finished and earlier.inputs == counts):
            return True
        return rerun.whole_heads(earlier, self._folder).keys() != heads.keys()

    def _state(self) -> str:
        """A hash of what is asked for, what the inputs hold, and what is stored."""
        asked = [*self._listing.counts, self._scorer.settings.computed]
        stored = sorted((file.name, file.size) for file in self._folder.files)
        return hashlib.sha256(ascii([asked, self._files.digest, stored]).encode()).hexdigest()

    def _require_shared(self) -> None:
        from vcray.pipelines.runtime import ray_session
        from vcray.pipelines.shared_storage import require_shared

        with ray_session(self._placement.address, self._placement.workers):
            require_shared(self._listing.counts, self._folder.location)

    def _note(self, step: str) -> None:
        self._timings[step] = time.monotonic() - self._started - sum(self._timings.values())


def _prepare(scorer: Scorer, placement: Placement) -> dict[str, bytes]:
    """The networks' weights. Whatever would stop the work shows now, while the run is as it was."""
    networks = networks_of(scorer)
    if not is_on_cluster(placement.address):
        warm_up(scorer.settings)
        if networks and placement.device == "gpu":
            from vcray.system.hardware import require_gpu

            require_gpu()
    return {name: network.fetch() for name, network in networks.items()}


def _spread(
    placement: Placement, function: Callable[[Any], Any], items: list[Any], *, is_large: bool
) -> Iterable[Any]:
    if not is_large:
        return map(function, items)
    with one_session() as session:
        if session.on_cluster is None:
            say_starting("for a large run")
    from vcray.pipelines.ray_data import map_on_ray

    return map_on_ray(function, items, placement)
