"""A run's parts become a few large files, in order of `source`, and are summed up on the way."""

from collections.abc import Iterable
from functools import partial

from vcray.pipelines.score.tally import Tally
from vcray.storage.blocks import (
    LARGE_WEIGHT,
    Block,
    DamagedFileError,
    Section,
    section_starts,
    sections_of,
    weight_of,
)
from vcray.storage.file import File
from vcray.storage.score_files import Writer, current_rows, row_groups
from vcray.storage.score_folder import ScoreFolder


def compact(folder: ScoreFolder, blocks: list[Block]) -> Tally:
    """Old files go only once all new ones are there."""
    earlier = (b.first for b in blocks if b.group == 0 and b.file.name.startswith("scores-"))
    sections = list(enumerate(sections_of(blocks, section_starts(blocks, earlier))))
    is_large = weight_of(blocks) > LARGE_WEIGHT
    tally, files = Tally(), []
    for some, file in folder.spread(partial(_compact, folder.writer), sections, is_large=is_large):
        tally += some
        files += file
    folder.keep_only(files)
    return tally


def tally_files(folder: ScoreFolder) -> Tally:
    """Read the whole table, which verifies its checksums."""
    return _total(folder.each(_tally_file, folder.files))


def _compact(writer: Writer, numbered: tuple[int, Section]) -> tuple[Tally, list[File]]:
    number, section = numbered
    rows = current_rows(section, writer.schema)
    return Tally.of(rows), [writer.write_compacted(number, rows)] if len(rows) else []


def _tally_file(file: File) -> Tally:
    try:
        return _total(map(Tally.of, row_groups(file)))
    except DamagedFileError:
        return Tally(damaged=1)


def _total(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total += tally
    return total
