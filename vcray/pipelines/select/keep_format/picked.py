"""The picked rows, sorted by the file and the sample that each belongs to."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from vcray.datasets.subsets.shards import NUMBERED
from vcray.pipelines.select.selection import Selection
from vcray.pipelines.select.unchanged import IDENTITY
from vcray.storage.ranked_scores import ranked_scores
from vcray.storage.spool import Spool
from vcray.storage.sql import quoted

_NOT_SCORES = {*IDENTITY, "image", "image_id", "error", "away"}
_ARCHIVE = r"(?is)^(.*?\.(zip|tar|tar\.gz|tgz|parquet|arrow))!/"
_IS_TABLE = r"regexp_matches(file, '(?i)\.(parquet|arrow)$')"


class Count(NamedTuple):
    """What an archive holds. Images that are files of their own count under the empty name."""

    file: str
    samples: int
    picked_samples: int
    picked_images: int


class Picked(NamedTuple):
    """The rows of a selection, as `Picks` wants them."""

    rows: Spool
    counts: list[Count]
    """In the order of the rows, and with the run's archives that have no picked image."""
    repeating: set[str]
    """The tars that hold tars, or share a picked sample's name with another of their folder."""
    digest: str

    def by_file(self) -> Iterator[tuple[str, pa.Table]]:
        """The rows of one archive at a time."""
        tables, held = iter(self.rows), self.rows.schema.empty_table()
        for count in self.counts:
            while len(held) < count.picked_images:
                held = pa.concat_tables([held, next(tables)])
            if count.picked_images:
                yield count.file, held[: count.picked_images]
            held = held[count.picked_images :]


def score_columns(selection: Selection) -> list[str]:
    """Those that are added to the data set."""
    return [name for name in selection.rows.schema.names if name not in _NOT_SCORES]


def sort_picked(selection: Selection) -> Picked:
    """DuckDB does this, on disk if need be."""
    schema = selection.rows.schema
    identity = ", ".join(name for name in IDENTITY if name in schema.names)
    scores = ", ".join(_packed(schema.field(name)) for name in score_columns(selection))
    with ranked_scores(selection.run, with_away=False) as run:
        run.define("selected", selection.rows.reader())
        selected = f"SELECT {identity}, struct_pack({scores}) AS scores FROM selected"
        rows = run.spool(
            f"{_placed(selected)} ORDER BY file, try_cast(sample AS BIGINT), sample, key"
        )

        def ask(sql: str) -> list[tuple[Any, ...]]:
            run.define("picked", rows.reader())
            return list(zip(*run.ask(sql).to_pydict().values(), strict=True))

        counts = ask(f"""
            SELECT file, samples, coalesce(picked_samples, 0), coalesce(images, 0)
            FROM (
                SELECT file, count(DISTINCT sample) AS samples
                FROM ({_placed("SELECT source FROM scores")}) GROUP BY file
            ) LEFT JOIN (
                SELECT file, count(DISTINCT sample) AS picked_samples, count(*) AS images
                FROM picked GROUP BY file
            ) USING (file) ORDER BY file
        """)
        repeating = ask(rf"""
            SELECT DISTINCT min(file) FROM picked WHERE NOT {_IS_TABLE}
            GROUP BY regexp_replace(file, '[0-9]{{3,}}([^/0-9]*(-of-[^/]*)?)$', '\1'), sample
            HAVING min(file) != max(file) OR contains(lower(sample), '.tar/')
        """)
        ((digest,),) = ask("SELECT bit_xor(md5_number(source || scores))::VARCHAR FROM picked")
    return Picked(rows, list(map(Count._make, counts)), {file for (file,) in repeating}, digest)


def _placed(rows: str) -> str:
    """These rows with the `file` that holds each image, and its `key` and `sample` there.

    In a numbered tar, as in WebDataset, a sample's name ends at the first dot. In any other it ends
    at the last, since cat.1.jpg and cat.2.jpg are two samples there. A table's sample is its row.
    """
    return rf"""
        SELECT *,
            regexp_extract(source, '{_ARCHIVE}', 1) AS file,
            CASE WHEN file = '' THEN source ELSE source[length(file) + 3:] END AS key,
            CASE
                WHEN {_IS_TABLE} THEN split_part(key, '/', 1)
                WHEN regexp_matches(file, '{NUMBERED}') THEN regexp_extract(key, '(?s)^(.*/)?[^.]*')
                ELSE regexp_replace(key, '\.[^./]*$', '')
            END AS sample
        FROM ({rows})
    """


def _packed(field: pa.Field) -> str:
    """JSON has no NaN."""
    name = quoted(field.name)
    is_float = pa.types.is_floating(field.type)
    return f"{name} := {f'CASE WHEN isfinite({name}) THEN {name} END' if is_float else name}"
