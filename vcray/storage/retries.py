"""How long, and how fast, a request to a store is tried again."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

from vcray.errors import StorageError, gist
from vcray.progress import say

# How long to keep trying. A server that has never answered is more likely a wrong address.
PATIENCE_SECONDS, FIRST_PATIENCE_SECONDS = 60, 30
_SECONDS_IN_SILENCE = 5
_FEWEST_ATTEMPTS = 3  # One attempt at a long upload may outlast the patience.
_SHORTEST_DELAY, _LONGEST_DELAY = 0.005, 0.25


class Passing(Enum):
    """A failure that is worth another attempt."""

    OUTAGE = auto()
    TOO_FAST = auto()

    @classmethod
    def of_status(cls, status: int) -> "Passing | None":
        """What an HTTP status says."""
        if status in {429, 503}:
            return cls.TOO_FAST
        return cls.OUTAGE if status >= 500 or status == 408 else None


Judge = Callable[[Exception], Passing | Exception]
"""Says that a failure may pass, or else gives the error to raise."""


class Service:
    """What this process knows of one store: whether it answers, and how fast it may be asked."""

    def __init__(self, name: str, to_check: str = "the network") -> None:
        self._name, self._to_check = name, to_check
        self._outage_told, self._last_success = threading.Lock(), 0.0
        self.has_answered = False
        self.delay = 0.0
        """Before each request. It grows while the store says to slow down."""

    def request[Result](self, attempt: Callable[[], Result], judge: Judge) -> Result:
        """As `retrying`, at the store's pace."""
        if delay := self.delay:
            time.sleep(delay)
        result = self.retrying(attempt, judge)
        self.delay = 0.8 * self.delay if self.delay > _SHORTEST_DELAY / 5 else 0
        self._last_success, self.has_answered = time.monotonic(), True
        with suppress(RuntimeError):
            self._outage_told.release()
        return result

    def retrying[Result](self, attempt: Callable[[], Result], judge: Judge) -> Result:
        """Try again while the failure may pass. The wait counts from the first failure."""
        patience = PATIENCE_SECONDS if self.has_answered else FIRST_PATIENCE_SECONDS
        failures, since, pause = 0, 0.0, 0.1
        while True:
            try:
                return attempt()
            except Exception as error:
                if (verdict := judge(error)) is error:
                    raise
                if isinstance(verdict, Exception):
                    raise verdict from None  # The cause may quote a credential.
                failures, since = failures + 1, since or time.monotonic()
                if verdict is Passing.TOO_FAST:  # It is no outage while other requests get through.
                    self.delay = min(max(2 * self.delay, _SHORTEST_DELAY), _LONGEST_DELAY)
                    since = max(since, self._last_success)
                waited, name = time.monotonic() - since, self._name
                if waited > patience and failures >= _FEWEST_ATTEMPTS:
                    self.has_answered = False
                    raise StorageError(
                        f"{name} did not answer for {patience} s: {gist(error)}\n"
                        f"Check {self._to_check}, then run the same command again."
                    ) from None
                if waited > _SECONDS_IN_SILENCE and self._outage_told.acquire(blocking=False):
                    say(f"{name} does not answer. Trying for up to {patience} s: {gist(error)}")
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, 4)
