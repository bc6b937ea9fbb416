"""Charts of made-up numbers, from one plain bar chart to a crowded sheet of panels."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from network.sources import Array
from network.synthetic.canvas import Chance

_PALETTES = ("tab10", "tab20", "Set2", "Dark2", "Blues", "Greys", "viridis", "Spectral", "Pastel1")
_KINDS = (
    "bars",
    "bars",
    "lines",
    "lines",
    "areas",
    "points",
    "pie",
    "heat",
    "map",
    "graph",
    "table",
)


def chart(chance: Chance) -> Array:
    """One chart, in RGB."""
    figure = Figure((chance.uniform(4.5, 8), chance.uniform(3.5, 6)), dpi=80)
    size = chance.uniform(6, 13)
    with matplotlib.rc_context({"font.size": size, "font.family": chance.pick(["serif", "sans"])}):
        axes = figure.add_subplot()
        _plot(chance, axes, chance.pick(_KINDS))
        if chance.chance(0.7):
            axes.set_title(
                chance.words(chance.between(2, 7)), weight=chance.pick(["bold", "normal"])
            )
        if chance.chance(0.5):
            axes.set(xlabel=chance.words(2), ylabel=chance.words(2))
        if chance.chance(0.5) and axes.get_legend_handles_labels()[0]:
            axes.legend(loc=chance.pick(["upper left", "upper right", "lower right"]))
        axes.spines[["top", "right"]].set_visible(chance.chance(0.5))
        axes.set_facecolor(chance.pick(["white", "white", "#eaeaf2", "#fff6e5"]))
        axes.grid(chance.chance(0.4), axis=chance.pick(["both", "y"]))
        canvas = FigureCanvasAgg(figure)
        canvas.draw()  # type: ignore[no-untyped-call]
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]


def _plot(chance: Chance, axes: Axes, kind: str) -> None:
    series, count = chance.between(1, 7), chance.between(3, 24)
    palette = matplotlib.colormaps[chance.pick(_PALETTES)]
    colors, names = palette(chance.uniform(0.15, 1, 64)), chance.words(64).split()
    values, places = chance.gamma(3, size=(series, count)), np.arange(count)
    if kind == "bars":
        draw, is_stacked = getattr(axes, chance.pick(["bar", "barh"])), chance.chance(0.5)
        for at, row in enumerate(values[:4]):
            if is_stacked:
                bars = draw(places, row, 0.8, values[:at].sum(0), color=colors[at], label=names[at])
            else:
                bars = draw(places + at / 5, row, 0.2, color=colors[at], label=names[at])
        if chance.chance(0.3):
            axes.bar_label(bars, fmt="%.1f")
    elif kind == "lines":
        walks = chance.normal(size=(series, chance.between(5, 300))).cumsum(axis=1)
        marker = chance.pick(["", "", "o", "s"]) if walks.shape[1] < 40 else ""
        for at, walk in enumerate(walks):
            axes.plot(walk, color=colors[at], marker=marker, label=names[at])
    elif kind == "areas":
        axes.stackplot(places, values, colors=colors, labels=names)
    elif kind == "points":
        for at in range(series):
            x, y = chance.normal(chance.normal(size=(2, 1)), 1, (2, chance.between(4, 300)))
            sizes = chance.gamma(2, chance.between(3, 80), len(x))
            axes.scatter(x, y, sizes, color=colors[at], alpha=0.7, label=names[at])
    elif kind == "pie":
        wedges = {"width": chance.pick([1, 1, 0.4]), "edgecolor": "white"}
        axes.pie(values[0], labels=names[:count], colors=list(colors), wedgeprops=wedges)
    elif kind == "heat":
        axes.imshow(chance.normal(size=(count, chance.between(3, 50))), palette, aspect="auto")
    elif kind == "map":
        land = chance.normal(size=(count + 8, count + 8)).cumsum(0).cumsum(1)
        axes.contourf(np.ma.masked_less(land, np.quantile(land, 0.3)), 2 * series, cmap=palette)
        axes.contour(land, series, colors="black", linewidths=0.5)
        axes.set_axis_off()
    elif kind == "graph":
        nodes = chance.random((2 * count, 2))
        ends = nodes[chance.integers(len(nodes), size=count * series)]
        axes.plot(*ends.T, color="grey", linewidth=0.7, zorder=0)
        axes.scatter(nodes[:, 0], nodes[:, 1], chance.between(20, 500), colors[: len(nodes)])
        for (x, y), name in zip(nodes[: chance.between(1, 30)], names, strict=False):
            axes.text(x, y, name, bbox=chance.pick([None, {"facecolor": "white"}]))
        axes.set_axis_off()
    else:
        cells = values.T[:12].round(2).astype(str).tolist()
        axes.table(cells, colLabels=names[:series], loc="center").auto_set_font_size(False)
        axes.set_axis_off()
