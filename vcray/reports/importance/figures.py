"""The importance paper's Figures 2 to 4, and mentions against complexity."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from vcray.importance.arrays import Doubles
from vcray.importance.settings import RULES
from vcray.importance.tables import Row, interval_columns
from vcray.reports.figures import COLORS, svg

_X_LABELS = {"threshold": "Threshold on soft occurrence", "sentences": "Sentences in each half"}


def agreement_figure(rows: list[Row], curve: str) -> bytes:
    """Figure 2, against the threshold, or Figure 3, against the number of sentences."""

    def draw(axes: Axes) -> None:
        for rule, color, marker in zip(RULES, COLORS, "os", strict=True):
            points = [row for row in rows if (row["rule"], row["curve"]) == (rule, curve)]
            x, (mean, low, high) = [row[curve] for row in points], _interval(points, "agreement")
            axes.plot(x, mean, color=color, marker=marker, markersize=3, label=f"{rule} rule")
            axes.fill_between(x, low, high, color=color, alpha=0.2, linewidth=0)
        axes.set(xlabel=_X_LABELS[curve], ylabel="Agreement, class-normalised")
        axes.xaxis.set_major_locator(
            MaxNLocator(6, integer=curve == "sentences", steps=[1, 2, 4, 5])
        )
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(frameon=False)

    return svg(draw)


def category_figure(rows: list[Row], threshold: float) -> bytes:
    """Figure 4."""
    by_rule = {rule: [row for row in rows if row["rule"] == rule] for rule in RULES}
    order = np.argsort([-row["occurrence"] for row in by_rule[RULES[0]]])

    def draw(axes: Axes) -> None:
        places = np.arange(len(order))
        for rule, color, shift in zip(RULES, COLORS, (-0.2, 0.2), strict=True):
            mean, low, high = _interval(by_rule[rule], "occurrence")[:, order]
            bars = np.abs([low - mean, high - mean])
            axes.barh(places + shift, mean, 0.4, xerr=bars, color=color, label=f"{rule} rule")
        axes.axvline(threshold, color="black", linestyle=":", linewidth=1)
        axes.set_yticks(places, [by_rule[RULES[0]][n]["category"] for n in order])
        axes.set(xlabel="Mean soft occurrence", xlim=(0, 1))
        axes.grid(visible=False, axis="y")
        axes.invert_yaxis()
        axes.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

    return svg(draw, height=max(3.1, 0.7 + 0.28 * len(order)))


def trend_figures(groups: list[Row]) -> list[bytes]:
    """Against distinct regions: the objects that are there and mentioned, and the share."""
    regions = [group["median"] for group in groups]

    def plot(axes: Axes, name: str, color: str, label: str | None = None) -> None:
        mean, low, high = _interval(groups, name)
        axes.plot(regions, mean, color=color, marker="o", markersize=3, label=label)
        axes.fill_between(regions, low, high, color=color, alpha=0.2, linewidth=0)
        axes.set(xlabel="Distinct regions")

    def counts(axes: Axes) -> None:
        plot(axes, "present", COLORS[0], "in the image")
        plot(axes, "mentioned", COLORS[1], "in a caption")
        axes.set(ylabel="Kinds of object", ylim=(0, None))
        axes.legend(frameon=False)

    def share(axes: Axes) -> None:
        plot(axes, "share", COLORS[1])
        axes.set(ylabel="Share that a caption mentions", ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    return [svg(counts), svg(share)]


def _interval(rows: list[Row], name: str) -> Doubles:
    return np.array([[row[column] for row in rows] for column in interval_columns(name)], float)
