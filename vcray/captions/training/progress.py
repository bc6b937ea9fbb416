"""What the training loop reports."""

from typing import NamedTuple


class Epoch(NamedTuple):
    """An epoch's figures on val. Accuracy is a classifier's."""

    epoch: int
    loss: float
    accuracy: float | None

    def __str__(self) -> str:
        also = "" if self.accuracy is None else f", accuracy {self.accuracy:.3f}"
        return f"val loss {self.loss:.4f}{also}"


class Progress(NamedTuple):
    """How many captions have been trained on in all, and the mean loss since the last report."""

    captions: int
    loss: float
    epoch: Epoch | None = None
    """The epoch that has just ended, if one has."""
    checkpoint: bytes | None = None
    """If one was due, all that is needed to go on from here, as a safetensors file."""

    @property
    def figures(self) -> dict[str, float]:
        """Under the names that TensorBoard shows."""
        figures = {"loss": self.loss}
        if self.epoch:
            figures |= {"epoch": self.epoch.epoch, "val_loss": self.epoch.loss}
            if self.epoch.accuracy is not None:
                figures["val_accuracy"] = self.epoch.accuracy
        return figures

    @property
    def metrics(self) -> dict[str, float]:
        """What Ray's callbacks are given."""
        return {"captions": self.captions, **self.figures}


def best_epoch(epochs: list[Epoch]) -> Epoch:
    """A classifier's highest accuracy (section 5.2), or else the lowest loss (section 5.3)."""
    return min(epochs, key=lambda epoch: (-(epoch.accuracy or 0), epoch.loss))
