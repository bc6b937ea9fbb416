"""Everything that decides which images are picked."""

import re
from fractions import Fraction
from typing import Any

from pydantic import ConfigDict, Field, field_validator
from pydantic_core import PydanticCustomError

from vcray.errors import UsageError
from vcray.settings import Settings
from vcray.wording import column_name

_AMOUNT = re.compile(r"(?P<count>\d+)|(?P<percent>\d*[.,]?\d+) *%")


class SelectSettings(Settings):
    """A condition, and then the ends, a spread or matched sets of what meets it."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    top: str | None = None
    """The most complex images: a number, or a share such as 10%."""
    bottom: str | None = None
    """The least complex images. It may go with --top."""
    stratified: int | None = Field(default=None, ge=1)
    """This many images, evenly spread from the lowest score to the highest."""
    by: str | None = Field(default=None, min_length=1)
    """Pick as many from each of 2 to 100 groups: folder, or a column of the run or of --table."""
    count: int | None = Field(default=None, ge=1)
    """How many from each group. By default, as many as can be."""
    match: tuple[str, ...] = Field(default=(), max_length=50)
    """Make the sets alike in this column's mean and spread. Repeat it for more."""
    where: str | None = Field(default=None, min_length=1)
    """Only the rows that meet this SQL condition, such as "width >= 500". It applies first."""
    metric: str | None = None
    """The column to pick by. By default perceived, or distinct_regions in a run without it."""
    seed: int = Field(default=0, ge=0)
    """Decides among images with the same score, and among sets that match."""

    @field_validator("top", "bottom")
    @classmethod
    def _is_amount(cls, text: str | None) -> str | None:
        if text is not None and not (_AMOUNT.fullmatch(text) and _is_within_bounds(text)):
            raise PydanticCustomError("amount", "Give a number of images, or a share such as 10%")
        return text

    @field_validator("match", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given or ()

    @field_validator("match")
    @classmethod
    def _each_column_once(cls, titles: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(column_name, titles)))

    @field_validator("by", "metric")
    @classmethod
    def _column(cls, title: str | None) -> str | None:
        return title and column_name(title)

    def ends_of(self, total: int) -> dict[str, int]:
        """How many of `total` images `--top` and `--bottom` ask for, where they are given."""
        ends = {"top": self.top, "bottom": self.bottom}
        return {end: _amount_of(text, total) for end, text in ends.items() if text}

    def check_design(self, *, has_table: bool) -> None:
        """Refuse options that do not go together."""
        has_end = self.top or self.bottom
        if self.stratified and has_end:
            raise UsageError("--stratified goes with neither --top nor --bottom. Try --where.")
        if self.by and (has_end or self.stratified or self.metric):
            raise UsageError(
                "--by goes with --count and --match, and not with --top, --bottom, --stratified "
                "or --metric."
            )
        if self.count and not self.by:
            raise UsageError("--count is the number from each group, so it needs --by.")
        if self.match and not (self.by or (self.top and self.bottom)):
            raise UsageError("--match needs sets to make alike: give --by, or --top and --bottom.")
        if (apart := self.by or self.metric) in self.match:
            raise UsageError(f"The sets differ in {apart}, so they cannot also --match in it.")
        if has_table and not (self.by or self.match):
            raise UsageError("--table holds columns for --by and --match. Give one of them.")


class KeepFormatSettings(Settings):
    """Whether a folder gets a data set like the one that was scored, and who writes it."""

    keep_format: bool = False
    """Write to -o FOLDER the kind of data set that the images came from, with the scores added."""
    keep_shards: bool = False
    """Leave each sample in a shard of the same name. By default, shards are evened out."""
    address: str | None = None
    """HOST:PORT of a Ray cluster's head, or auto. By default, only a large job uses Ray."""
    workers: int | None = Field(default=None, ge=1, le=65536)
    """Write at most this many shards at once."""


def _amount_of(text: str, total: int) -> int:
    """A share is rounded down, to 1."""
    wanted = int(_number(text) * total / 100 if text.endswith("%") else _number(text))
    return min(max(wanted, 1), total)


def _number(text: str) -> Fraction:
    return Fraction(text.rstrip(" %").replace(",", "."))


def _is_within_bounds(text: str) -> bool:
    return _number(text) > 0 and (not text.endswith("%") or _number(text) <= 100)
