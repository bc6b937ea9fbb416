"""Progress on standard error: a bar on a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol

_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    """Tell the user what is going on, apart from the results."""
    print(message, file=sys.stderr, flush=True)


class Advance(Protocol):
    """Tells of further work done."""

    def __call__(self, amount: int, total: int | None = None, /) -> None:
        """A `total` replaces one that was only an estimate."""


class _Pace:
    """What is done, how fast, and how long the rest will take."""

    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit, self.done = total, unit, 0
        self.started, self.done_at_start, self.note = time.monotonic(), 0, ""

    def __str__(self) -> str:
        count = f"{self.done:,} of {self.total:,} {self.unit}"
        if self.done <= self.done_at_start:
            return count + self.note
        rate = (self.done - self.done_at_start) / (time.monotonic() - self.started)
        left = timedelta(seconds=round((self.total - self.done) / rate))
        return f"{count}, {rate:,.1f} a second, {left} left{self.note}"


@contextmanager
def progress(total: int, unit: str) -> Iterator[Advance]:
    """Show progress towards `total`; call the value with each further amount done."""
    pace = _Pace(total, unit)
    with (_bar if sys.stderr.isatty() else _lines)(pace) as show:

        def advance(amount: int, new_total: int | None = None) -> None:
            pace.total = max(new_total or pace.total, pace.done + amount)
            has_waited = time.monotonic() - pace.started > _SECONDS_BETWEEN_LINES
            if has_waited and not pace.done and amount < pace.total:  # For a node: not in the rate.
                pace.started, pace.done_at_start = time.monotonic(), amount
            pace.done += amount
            show()

        yield advance


@contextmanager
def reported_progress(total: int, unit: str) -> Iterator[Callable[[int, str], None]]:
    """For work that may start midway or go back: give the value all that is done, and a note."""
    pace = _Pace(total, unit)
    with (_bar if sys.stderr.isatty() else _lines)(pace) as show:

        def reach(done: int, note: str) -> None:
            if not 0 < pace.done < done:
                pace.started, pace.done_at_start = time.monotonic(), done
            pace.done, pace.note = done, f", {note}"
            show()

        yield reach


@contextmanager
def _lines(pace: _Pace) -> Iterator[Callable[[], None]]:
    opened = last = pace.started

    def show() -> None:
        nonlocal last
        is_last = pace.done == pace.total and time.monotonic() - opened > 1
        if is_last or time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(str(pace))

    yield show


@contextmanager
def _bar(pace: _Pace) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    console = Console(stderr=True)
    with Progress(
        BarColumn(),
        "{task.description}",
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(str(pace), total=pace.total)
        yield lambda: bar.update(task, completed=pace.done, total=pace.total, description=str(pace))
