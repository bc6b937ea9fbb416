"""Scoring in rounds, with exactly one row for each image whatever dies on the way.

Ray would start a shard afresh, and repeat a crash for ever. Here a shard goes on from what it has
published, cut smaller each round, until an image that kills its worker is alone in its shard.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import partial

from vcray.complexity.scorer import Scorer
from vcray.errors import ImageError
from vcray.pipelines.placement import Placement
from vcray.pipelines.ray_data import map_on_ray
from vcray.pipelines.runtime import ray_session
from vcray.pipelines.score.on_ray import WorkerPool
from vcray.pipelines.score.plan import Plan
from vcray.pipelines.score.planning import Planner
from vcray.pipelines.score.publishing import Published, Publisher
from vcray.pipelines.score.rows import make_row
from vcray.pipelines.score.shards import (
    BYTES_AN_IMAGE,
    Archive,
    Rows,
    Shard,
    Total,
    cut_for,
    images_in,
    must_be_shared,
)
from vcray.pipelines.score.worker import ReportLostError, read_rows
from vcray.pipelines.shared_storage import require_shared, sample_files
from vcray.progress import Advance, progress
from vcray.storage.blocks import Block, Section
from vcray.storage.file import File
from vcray.storage.score_folder import ScoreFolder

_PIECES, _TRIES_ALONE = 16, 2

ListTars = Callable[[list[tuple[Archive, Section]]], Iterable[Plan]]


def score_on_ray(
    plan: Plan,
    planner: Planner,
    folder: ScoreFolder,
    inputs: Collection[str],
    scorer: Scorer,
    weights: dict[str, bytes],
    placement: Placement,
) -> Published:
    """Score the plan's shards into the folder."""
    with ray_session(placement.address, placement.workers) as on_cluster:
        pool, samples = WorkerPool(scorer, weights, placement, on_cluster), {}
        if on_cluster:
            require_shared(inputs, folder.location)  # Its first node may have started only now.
            samples = sample_files(inputs) | folder.sample()
        list_tars = partial(map_on_ray, planner.of_tar, placement=placement)
        with progress(images_in([*plan.tars, *plan.rows]), "images") as advance:
            return Rounds(plan, folder, pool, list_tars, samples).run(advance)


class Rounds:
    """Carries out a plan. The plan gains what the tars turn out to hold."""

    def __init__(
        self,
        plan: Plan,
        folder: ScoreFolder,
        pool: WorkerPool,
        list_tars: ListTars,
        samples: dict[str, File],
    ) -> None:
        self._plan, self._folder, self._pool = plan, folder, pool
        self._list_tars, self._samples = list_tars, samples
        self._published, self._tries = Published(), Counter[tuple[File, int]]()

    def run(self, advance: Advance) -> Published:
        """Until every image has a row."""
        tars, workers = self._plan.tars, self._pool.size
        images = sum(rows.size for rows in self._plan.rows)
        size = images * BYTES_AN_IMAGE + sum(tar.file.size for tar in tars)
        shared = [(tar, list[Block]()) for tar in tars if must_be_shared(tar, size, workers)]
        shards: list[Shard] = [tar for tar in tars if not must_be_shared(tar, size, workers)]
        shards += cut_for(self._plan.rows + self._listed(shared), workers)
        while shards:
            shards = self._round(shards, advance)
        return self._published

    def _round(self, shards: list[Shard], advance: Advance) -> list[Shard]:
        """Score these, and give what is left of them."""
        alone = all(isinstance(shard, Rows) and shard.size == 1 for shard in shards)
        done, whole, was_cut_short = self._collect(shards, alone, advance)
        if not any(published.images for published in done.values()) and not whole:
            self._pool.check()
        left: list[Shard] = []
        tars = []
        for number, shard in enumerate(shards):
            published = done.get(number, Published())
            self._published += published
            if was_cut_short and number not in done:
                left.append(shard)  # It may not have begun.
            elif isinstance(shard, Archive):
                tars += [] if number in whole else [(shard, published.parts)]
            elif (rest := shard._replace(start=shard.start + published.images)).size:
                self._tries[rest.block.file, rest.start] += alone
                if self._tries[rest.block.file, rest.start] < _TRIES_ALONE:
                    left += rest.split(_PIECES)
                else:
                    self._give_up(rest, advance)
        if left or tars:
            self._folder.drop_other_parts(self._published.parts)
        return [*left, *cut_for(self._listed(tars), self._pool.size)]

    def _collect(
        self, shards: list[Shard], alone: bool, advance: Advance
    ) -> tuple[dict[int, Published], set[int], bool]:
        """What each shard that reported has published, the finished tars, and if Ray gave up."""
        done, whole, was_cut_short = dict[int, Published](), set[int](), False
        total, unpublished = Total(self._published.images, shards), 0
        try:
            for number, report in self._pool.score(
                shards, self._folder.writer, self._samples, alone=alone
            ):
                published = done.setdefault(number, Published())
                published += report.published
                if isinstance(tar := shards[number], Archive):
                    total.note(report.images, report.tar_bytes)
                    if report.passed_over is not None:
                        whole.add(number)
                        self._plan.passed_over += report.passed_over
                        self._plan.images.update(dict.fromkeys(tar.inputs, published.images))
                advance(report.images, total.images)
                unpublished += report.images - report.published.images
        except ReportLostError:
            was_cut_short = True
        if unpublished:
            advance(-unpublished)
        return done, whole, was_cut_short

    def _listed(self, tars: list[tuple[Archive, list[Block]]]) -> list[Rows]:
        """The images of these tars that have no row in these parts."""
        rows: list[Rows] = []
        sections = [(tar, Section("", None, parts)) for tar, parts in tars]
        for plan in self._list_tars(sections) if tars else ():
            rows += plan.rows
            self._plan.images += plan.images
            self._plan.passed_over += plan.passed_over
        return rows

    def _give_up(self, shard: Rows, advance: Advance) -> None:
        (entry,), (stored,) = read_rows(shard)
        why = "its worker died each time, in a decoder or for lack of memory"
        row = make_row(entry, self._pool.scorer, ImageError("crashed", why))
        self._published += Publisher(self._folder.writer).publish([(row, stored)])
        advance(1)
