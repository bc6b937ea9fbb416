"""Figures in one style, as SVG, at a size whose text can be read on a phone."""

import io
from collections.abc import Callable

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLORS = ("#0b62a4", "#c4560a")  # Apart for colour-blind readers too.


def svg(draw: Callable[[Axes], object], height: float = 3.1) -> bytes:
    """What `draw` puts on a pair of axes. The same drawing gives the same bytes."""
    with mpl.rc_context({"svg.hashsalt": "vcray", "font.size": 10, "text.parse_math": False}):
        figure = Figure(figsize=(4.2, height), layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6")
        axes.set_axisbelow(True)
        draw(axes)
        figure.savefig(content := io.BytesIO(), format="svg", metadata={"Date": None})
    return content.getvalue()
