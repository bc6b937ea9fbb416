"""Planning, section by section: the listing and the stored rows are cut at the same sources."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.entry import Entry, Member, escaped, unescaped
from vcray.datasets.images.listing import entries_in
from vcray.datasets.images.names import kind_by_suffix
from vcray.datasets.images.tars import KINDS as TARS
from vcray.pipelines.score.comparison import Comparison
from vcray.pipelines.score.entries import from_table, to_table
from vcray.pipelines.score.plan import Plan
from vcray.pipelines.score.shards import Archive
from vcray.progress import say
from vcray.storage.blocks import (
    LARGE_WEIGHT,
    Block,
    DamagedFileError,
    Section,
    section_starts,
    sections_of,
    weight_of,
)
from vcray.storage.file import join
from vcray.storage.score_files import Survey, current_rows
from vcray.storage.score_folder import ScoreFolder
from vcray.system.threads import map_ahead

_THREADS = 8


class Planner(NamedTuple):
    """Plans sections, in any process. It changes none of the run's rows."""

    folder: str
    schema: pa.Schema
    comparison: Comparison

    def of_section(self, sections: tuple[Section, Section]) -> Plan:
        """Given the same section of the listing and of the stored rows."""
        listed, stored = sections
        try:
            rows = current_rows(stored, self.schema)
        except DamagedFileError as error:
            return Plan(damaged=[error.args[1]])
        plan, tables = Plan(), [table for _, table in listed.tables()]
        entries, archives = to_table([]), list[Archive]()
        if tables:
            files = pa.concat_tables(tables)
            is_image = pc.equal(files["kind"], "image")
            entries = files.filter(is_image).select(Entry._fields)
            archives = _archives(files.filter(pc.invert(is_image)))
        entries = pa.concat_tables([entries, *self._members(archives, rows, plan)])
        self.comparison.add_to_plan(entries, rows, plan)
        return plan

    def of_tar(self, tar_and_rows: tuple[Archive, Section]) -> Plan:
        """List one tar, so that workers can share it or go on from these rows of it."""
        tar, stored = tar_and_rows
        plan, rows = Plan(), current_rows(stored, self.schema)
        members = ArchiveIndex(self.folder, saves=True).members(tar.file, tar.kind)
        self.comparison.add_to_plan(_listed(tar, members, plan), rows, plan)
        return plan

    def _members(self, archives: list[Archive], rows: pa.Table, plan: Plan) -> Iterator[pa.Table]:
        """A tar has no directory, so a new one is left to be listed while it is scored."""
        index = ArchiveIndex(self.folder, saves=True)

        def members(archive: Archive) -> list[Member] | None:
            if archive.kind in TARS and archive.file.version and not _has_rows(archive, rows):
                saved = index.saved(archive.file)
                return None if saved is None or any(m.is_image for m in saved) else saved
            return index.members(archive.file, archive.kind)

        lists = map_ahead(members, archives, _THREADS, room=_THREADS)
        for archive, found in zip(archives, lists, strict=True):
            if found is None:
                plan.tars.append(archive)
            else:
                yield _listed(archive, found, plan)


def plan_run(
    planner: Planner, listing: list[Block], folder: ScoreFolder
) -> tuple[Plan, list[Survey]]:
    """The whole plan, and what the files hold that are not damaged."""
    surveys = folder.survey()
    damaged = {survey.file.name for survey in surveys if not survey.columns}
    while True:  # Other sections may have counted on a file in which one finds damage.
        surveys = [survey for survey in surveys if survey.file.name not in damaged]
        stored = [block for survey in surveys for block in survey.blocks]
        weight = max(weight_of(listing), weight_of(stored))
        starts = section_starts([*listing, *stored], allowed=_outside_archives)
        sections = list(zip(sections_of(listing, starts), sections_of(stored, starts), strict=True))
        plan = Plan()
        for some in folder.spread(planner.of_section, sections, is_large=weight > LARGE_WEIGHT):
            plan += some
        if not plan.damaged:
            break
        damaged.update(plan.damaged)
    plan.damaged = sorted(damaged)
    for name in plan.damaged:
        say(f"{join(folder.location, name)} is damaged, so its images are scored again.")
    return plan, surveys


def _outside_archives(source: str) -> str:
    """The last place up to this one where a section may start: never between an archive's rows."""
    for found in re.finditer("[\0-!]", source):
        if kind_by_suffix(source[: found.start()]) not in (None, "image"):
            return source[: found.start()]
    return source


def _archives(files: pa.Table) -> list[Archive]:
    """Each once, named as in the first input that has it."""
    found: dict[str, Archive] = {}
    for entry, number in zip(from_table(files), files["input"].to_pylist(), strict=True):
        archive = Archive(entry.file, unescaped(entry.detail), entry.kind, [])
        found.setdefault(entry.source, archive).inputs.append(number)
    return list(found.values())


def _listed(archive: Archive, members: list[Member], plan: Plan) -> pa.Table:
    table = to_table(
        entries_in(archive.file, archive.name, archive.kind, members, plan.passed_over)
    )
    for number in archive.inputs:
        plan.images[number] += len(table)
    return table


def _has_rows(archive: Archive, rows: pa.Table) -> bool:
    source, sources = escaped(archive.file.location), rows["source"]

    def first_from(key: str) -> str:
        at = bisect_left(sources, key, key=lambda cell: cell.as_py())
        return str(sources[at].as_py()) if at < len(sources) else ""

    return first_from(source) == source or first_from(f"{source}!/").startswith(f"{source}!/")
