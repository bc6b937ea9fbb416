"""A table's columns, as text or as numbers."""

import ast
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from vcray.datasets.tables.headers import no_column
from vcray.datasets.text import whole_text
from vcray.errors import VcrayError

NOTHING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
"""What programs and people write for a missing value, in lower case."""
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_WRITTEN_LIST = re.compile(rf"\[\s*+(?:{_QUOTED}[\s,]*+)*+\]")
_MOST_COUNTED = 2**31 - 1


@dataclass(frozen=True)
class Table:
    """The columns that were asked for and found, under lower-case names."""

    location: str
    columns: pa.Table

    def __len__(self) -> int:
        return len(self.columns)

    def __contains__(self, name: str) -> bool:
        return name in self.columns.column_names

    def require(self, *names: str) -> str:
        """The first of these columns that the table has."""
        for name in names:
            if name in self:
                return name
        raise no_column(self.location, names)

    def texts(self, name: str) -> list[str]:
        """A column without the space around its values. What is missing is empty."""
        if name not in self:
            return [""] * len(self)
        try:
            values = self.columns[name].cast(pa.large_string()).to_pylist()
        except (pa.ArrowException, UnicodeDecodeError) as error:
            kind = self.columns[name].type
            raise VcrayError(
                f"{self.location}: {name} should hold one value a row, but is {kind}."
            ) from error
        return [(value or "").strip() for value in values]

    def lists(self, name: str) -> list[list[str]]:
        """As `texts`, for a column that may hold a list in each row, also as CSV spells it."""
        column = self.columns[name]
        if isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
            texts = iter(
                Table(self.location, pa.table({name: pc.list_flatten(column)})).texts(name)
            )
            lengths = pc.list_value_length(column).to_pylist()
            return [list(islice(texts, length or 0)) or [""] for length in lengths]
        cells = self.texts(name)
        if all(_WRITTEN_LIST.fullmatch(cell) for cell in cells if cell):
            with suppress(SyntaxError, ValueError):
                # pandas writes no commas between the items of an array.
                items = (map(ast.literal_eval, re.findall(_QUOTED, cell)) for cell in cells)
                return [[whole_text(text).strip() for text in some] or [""] for some in items]
        return [[cell] for cell in cells]

    def numbers(self, name: str, *, whole: bool = False) -> list[float | None]:
        """A column of numbers, with a decimal point or comma. `whole` ones count from 0."""
        texts = self.texts(name)
        numbers = [self._number(name, text, whole) for text in texts]
        if any("," in text for text in texts):
            self._check_marks(name, [text for text in texts if text.lower() not in NOTHING])
        return numbers

    def refusal(self, name: str, text: str, reason: str) -> VcrayError:
        """The error for a value that cannot be used."""
        return VcrayError(f"{self.location}: {name} holds {text[:40]!r}, which {reason}.")

    def _number(self, name: str, text: str, whole: bool) -> float | None:
        if text.lower() in NOTHING:
            return None
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.inf
        if whole:
            is_count = 0 <= value <= _MOST_COUNTED and value.is_integer()
            if not is_count or _THOUSANDS_OR_DECIMALS.fullmatch(text):
                raise self.refusal(name, text, "is not a whole number in plain digits")
        if not math.isfinite(value):
            raise self.refusal(name, text, "is not a number in plain digits")
        return value

    def _check_marks(self, name: str, texts: list[str]) -> None:
        """1,250 has decimals if all the column has that mark, or some value such as 0,5 does."""
        for mark in ",.":
            marked = [text for text in texts if mark in text]
            if 0 < len(marked) < len(texts) and all(map(_THOUSANDS_OR_DECIMALS.fullmatch, marked)):
                reason = "may mark thousands or decimals. Write thousands without a mark"
                raise self.refusal(name, marked[0], reason)
