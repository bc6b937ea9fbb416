"""What a call says when a run lacks a score that it needs."""

from collections.abc import Iterator
from contextlib import contextmanager

from vcray.complexity.metrics import ALWAYS, PAPERS, metric_names
from vcray.errors import MissingColumnError


@contextmanager
def advising_on_missing_scores() -> Iterator[None]:
    """If a missing column is one that scoring gives, the error names the way to add it."""
    try:
        yield
    except MissingColumnError as error:
        column = error.column.lower()
        if column not in (*ALWAYS, *metric_names()):
            raise
        option = f"--metric {PAPERS if column in ALWAYS else column}"
        advice = f"To add {column} to a score run, repeat its `vcray score` command with {option}."
        raise MissingColumnError(f"{error}\n{advice}") from None
