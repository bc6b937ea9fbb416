"""Work on a stream in threads, a bounded way ahead of its reader."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_ahead(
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
