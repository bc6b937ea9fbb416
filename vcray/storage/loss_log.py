"""A training's figures, as TensorBoard's event files in the run's folder."""

import tempfile
import time
from pathlib import Path

from tensorboardX import SummaryWriter

from vcray.storage.output import LOGS, Output

_SECONDS_BETWEEN_FILES = 30


class LossLog:
    """S3 cannot append to a file, so each stretch of training gets one of its own."""

    def __init__(self, folder: Output, name: str) -> None:
        self._folder, self._name, self._written = folder, name, time.monotonic()
        self._waiting: list[tuple[str, float, int, float]] = []

    def add(self, step: int, figures: dict[str, float]) -> None:
        """Note these figures, and store those that wait if it is time."""
        self._waiting += [(tag, value, step, time.time()) for tag, value in figures.items()]
        if time.monotonic() - self._written > _SECONDS_BETWEEN_FILES:
            self.flush()

    def flush(self) -> None:
        """Store the figures that wait."""
        if self._waiting:
            with tempfile.TemporaryDirectory(prefix="vcray-") as draft:
                with SummaryWriter(draft) as writer:
                    for scalar in self._waiting:
                        writer.add_scalar(*scalar)
                (file,) = Path(draft).iterdir()
                name = f"{LOGS}/{self._name}/events.out.tfevents.{time.time_ns()}"
                self._folder.write(name, file.read_bytes())
        self._waiting, self._written = [], time.monotonic()
