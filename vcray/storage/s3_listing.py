"""One listing of S3, many pages at a time.

A page names only the next, but a listing may start after any key. So further listings start at
keys that are guessed from the pages so far. One is taken up only if it begins with the very key
that comes next, so the result is what page after page would give, on any server.
"""

import string
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

_THREADS, _PAGES_AHEAD = 32, 160
_ALPHABETS = (string.digits + "abcdef", string.ascii_lowercase, string.ascii_uppercase)


class Page(NamedTuple):
    """Each item starts with its key. The token of the last page is None."""

    items: list[Any]
    token: str | None


Fetch = Callable[[dict[str, Any]], Page]


@dataclass
class _Request:
    options: dict[str, Any]
    last: str | None
    """The greatest key that it is for, if another request is for those after."""
    answer: "Future[Page] | None" = None
    is_followed: bool = False


def in_sequence(fetch: Fetch, token: str | None = None) -> Iterator[Any]:
    """The items, page after page."""
    while True:
        items, token = fetch({"ContinuationToken": token} if token else {})
        yield from items
        if not token:
            return


def in_parallel(fetch: Fetch, prefix: str) -> Iterator[Any]:
    """The same items in the same order. All keys start with the prefix."""
    ahead: Page | None = None  # What a listing had beyond the keys that it was for.
    for request, answer in _answers(fetch, len(prefix)):
        if ahead and (answer.exception() or answer.result().items[:1] != ahead.items[:1]):
            yield from ahead.items
            yield from in_sequence(fetch, ahead.token) if ahead.token else ()
            return
        items, token = answer.result()
        own = list(takewhile(lambda item, r=request: _is_for(r, item), items))  # type: ignore[misc]
        yield from own
        ahead = Page(items[len(own) :], token) if len(own) < len(items) else None
        if not (ahead or token):
            return


def _answers(fetch: Fetch, fixed: int) -> Iterator[tuple[_Request, "Future[Page]"]]:
    """In the order of their keys."""
    requests, running = [_Request({}, None)], set[Future[Page]]()
    pool = ThreadPoolExecutor(_THREADS)
    try:
        while requests:
            for at, request in reversed(list(enumerate(requests))):
                if request.answer and request.answer.done() and not request.is_followed:
                    running.discard(request.answer)
                    request.is_followed = True
                    if not request.answer.exception():
                        requests[at + 1 : at + 1] = _next(request, request.answer.result(), fixed)
            for request in requests[:_PAGES_AHEAD]:
                if not request.answer and len(running) < _THREADS:
                    request.answer = pool.submit(fetch, request.options)
                    running.add(request.answer)
            if (first := requests[0]).is_followed and first.answer:
                yield requests.pop(0), first.answer
            else:
                wait(running, return_when=FIRST_COMPLETED)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _next(request: _Request, page: Page, fixed: int) -> list[_Request]:
    """The requests for the rest of its keys. A guess asks for one key first, which is cheap."""
    if not page.token or not all(_is_for(request, item) for item in page.items):
        return []
    guesses = _guesses(page.items[0][0], page.items[-1][0], fixed) if len(page.items) > 1 else []
    ends = [*(key for key in guesses if request.last is None or key < request.last), request.last]
    return [
        _Request({"ContinuationToken": page.token}, ends[0]),
        *(_Request({"StartAfter": after, "MaxKeys": 1}, last) for after, last in pairwise(ends)),
    ]


def _guesses(first: str, last: str, fixed: int) -> list[str]:
    """Keys beyond a page, in order: some a few pages apart, and then ever further ones."""
    same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, last, strict=False))))
    keys = []
    for at in range(max(fixed, same - 1), fixed - 1, -1):
        letters = next((each for each in _ALPHABETS if last[at : at + 1] in each), "")
        if at >= same - 1:
            keys += [last[:at] + letter for letter in letters[::3] if letter > last[at : at + 1]]
        else:
            keys += [last[:at] + letter for letter in letters if letter > last[at]][:1]
    return keys


def _is_for(request: _Request, item: Any) -> bool:
    return request.last is None or item[0] <= request.last
