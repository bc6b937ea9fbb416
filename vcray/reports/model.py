"""The page of a trained model."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from vcray.captions.training.progress import Epoch, best_epoch
from vcray.reports.figures import COLORS, svg
from vcray.reports.frame import fill
from vcray.storage.history import History
from vcray.storage.record import RunRecord
from vcray.storage.run_folder import RunFolder


def page(folder: RunFolder, record: RunRecord) -> str:
    """Each epoch's figures on val, and the recipe as it was worked out."""
    history = History.read(folder)
    epochs = [Epoch(**epoch) for epoch in history.epochs]
    best = best_epoch(epochs)
    return fill(
        "model.html",
        record,
        epochs=epochs,
        best=best,
        val_images=record.counts.get("val_images"),  # Format 1 did not record it.
        recipe=history.recipe,
        curve=svg(partial(_draw, epochs, best), height=2.7),
    )


def _draw(epochs: list[Epoch], best: Epoch, axes: Axes) -> None:
    name = "loss" if best.accuracy is None else "accuracy"
    axes.plot([e.epoch for e in epochs], [getattr(e, name) for e in epochs], "o-", color=COLORS[0])
    axes.plot(best.epoch, getattr(best, name), "o", color=COLORS[1], markersize=9, label="kept")
    axes.set(xlabel="epoch", ylabel=f"{name} on val")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False)
