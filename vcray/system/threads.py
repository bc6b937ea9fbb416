"""Threads: how many to use, a `map` that runs in them, and OpenCV's own across a fork."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

_opencv_thread_counts: list[int] = []


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_ahead[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    *,
    room: int = 0,
    weight: Callable[[Item], int] = lambda _item: 1,
) -> Iterator[Result]:
    """As `map`, in order. Items in hand weigh about `room` at most: by default, four a thread."""
    room = room or 4 * threads
    pending: deque[tuple[Future[Result], int]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append((pool.submit(function, item), weight(item)))
            room -= pending[-1][1]
            while room <= 0:
                future, freed = pending.popleft()
                room += freed
                yield future.result()
        while pending:
            yield pending.popleft()[0].result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def stop_opencvs_threads_for_forks() -> None:
    """They do not survive a fork, and a child that changed their number would hang.

    OpenCV starts them again when it next needs them.
    """
    os.register_at_fork(before=_stop, after_in_parent=_allow, after_in_child=_allow)


def _stop() -> None:
    if (cv2 := sys.modules.get("cv2")) and hasattr(cv2, "setNumThreads"):  # Fully loaded.
        _opencv_thread_counts.append(cv2.getNumThreads())
        cv2.setNumThreads(1)


def _allow() -> None:
    if _opencv_thread_counts:
        sys.modules["cv2"].setNumThreads(_opencv_thread_counts.pop())
