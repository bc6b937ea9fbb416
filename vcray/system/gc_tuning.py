"""Tuning of Python's garbage collector."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def few_full_collections() -> Iterator[None]:
    """While modules and annotations load, searches through every object take seconds, in vain.

    Young cycles are freed as ever.
    """
    before = gc.get_threshold()
    gc.set_threshold(2000, 10, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def skip_last_collection() -> None:
    """Call it at exit. Python would otherwise search all of torch for garbage on its way out."""
    if "triton" not in sys.modules:  # It would report what is not collected as leaks.
        gc.freeze()
