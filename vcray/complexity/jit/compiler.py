"""The one way that vcray compiles a function with Numba."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

# No fastmath: thresholds decide the counts, so every CPU must round the same way.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}

# What kernels call or read outside their own files.
_SHARED = ("jit/*.py", "meanshift/*.py", "ciede2000.py")
_FILES = sorted(path for pattern in _SHARED for path in Path(__file__).parents[1].glob(pattern))
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in _FILES)).hexdigest()[:8]


@cache
def _say_why_it_waits() -> None:
    logging.getLogger(__name__).warning(
        "Compiling for this processor. That takes some ten seconds, once after an install."
    )


class _Notice(event.Listener):  # type: ignore[misc]
    """Numba reports only what it really compiles, and not what it finds in its cache."""

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__qualname__.endswith(_SOURCES):
            _say_why_it_waits()

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and cache beside the source or else in the user's cache folder."""
    # Numba notices edits to a function's own file only, not to the files of what it calls.
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither folder is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, inline."""
    compiler = numba.njit(
        forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
    )
    return cast(Function, compiler(function))
