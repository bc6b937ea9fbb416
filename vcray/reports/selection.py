"""What goes beside a selection's copies: its Methods, its references, and its balance."""

import re
from typing import TYPE_CHECKING

import numpy as np

from vcray.complexity.matching.balance import MOST_DIFFERENCE, MOST_RATIO
from vcray.reports.methods import methods_of
from vcray.storage.export import table_bytes
from vcray.storage.record import record_of
from vcray.storage.run_folder import RunFolder
from vcray.version import __version__
from vcray.wording import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from vcray.pipelines.select.selection import Selection

_MOST_DOTS = 200  # In a row of the plot.


def files_beside(selection: "Selection") -> dict[str, bytes]:
    """By name."""
    settings = selection.settings
    words = [settings.metric or "", *settings.match, *re.findall(r"\w+", settings.where or "")]
    used = [word.lower() for word in words if word.lower() in selection.metrics]
    methods = methods_of(RunFolder(selection.run), record_of(selection.run), used)
    methods.sentences += _how_picked(selection)
    text = "\n\n".join([methods.paragraph, "References" * bool(methods.cited), *methods.references])
    files = {"methods.txt": f"{text.strip()}\n".encode(), "references.bib": methods.bibtex.encode()}
    if selection.balance is not None:
        files["balance.csv"] = table_bytes(selection.balance, "balance.csv")
        files["balance.svg"] = _plot(selection)
    return files


def _how_picked(selection: "Selection") -> list[str]:
    settings, sizes = selection.settings, selection.sizes
    metric = _in_words(settings.metric or "")
    if settings.by:
        what = f"{max(sizes.values()):,} from each of the groups {listed(sizes)}"
    elif settings.match:
        what = f"{sizes['top']:,} with high and {sizes['bottom']:,} with low {metric}"
    elif settings.stratified:
        what = f"{settings.stratified:,}, evenly spread over the range of {metric}"
    elif settings.top or settings.bottom:
        ends = {"top": "highest", "bottom": "lowest"}
        what = listed(f"the {size:,} {ends[end]}" for end, size in sizes.items()) + f" in {metric}"
    else:
        what = "all"
    condition = f" that met the condition {settings.where}" if settings.where else ""
    sentences = [
        f"Of {selection.pool:,} images{condition}, vcray {__version__} selected {what} "
        f"(seed {settings.seed})."
    ]
    if selection.balance is not None:
        matched = selection.balance.filter(selection.balance["matched"])
        aim = (
            "to make the largest standardised difference between two sets as small as it could"
            if settings.by
            else f"to make the difference in mean {metric} as large as it could"
        )
        largest = np.abs(matched["difference"].to_numpy()).max()
        ratios = matched["sd_ratio"].to_numpy()
        sentences.append(
            f"The sets were matched in {listed(map(_in_words, settings.match))} by simulated "
            f"annealing, {aim}, with standardised differences under {MOST_DIFFERENCE} and ratios "
            f"of standard deviations from {1 / MOST_RATIO} to {MOST_RATIO}. The largest "
            f"standardised difference was {largest:.4f}, and the ratios ran "
            f"from {ratios.min():.2f} to {ratios.max():.2f}."
        )
    return sentences


def _in_words(column: str) -> str:
    return "perceived complexity" if column == "perceived" else column.replace("_", " ")


def _plot(selection: "Selection") -> bytes:
    """A row for each column and set: its images, and its mean and standard deviation."""
    from vcray.reports.figures import COLORS, svg

    assert selection.balance is not None
    rows, groups = selection.balance.to_pylist(), list(selection.sizes)
    group_of = np.array(selection.table["group"].to_pylist())
    places = np.arange(len(rows)) + 0.6 * (np.arange(len(rows)) // len(groups))

    def draw(axes: "Axes") -> None:
        random = np.random.default_rng(0)
        for row, place in zip(rows, places, strict=True):
            values = selection.table[row["column"]].to_numpy().astype(np.float64)
            center, unit = values.mean(), values.std(ddof=1) or 1
            dots = random.permutation(values[group_of == row["group"]])[:_MOST_DOTS]
            heights = place + random.uniform(-0.3, 0.3, len(dots))
            color = COLORS[groups.index(row["group"]) % len(COLORS)]
            axes.scatter((dots - center) / unit, heights, s=9, color=color, alpha=0.45, lw=0)
            mean, spread = (row["mean"] - center) / unit, row["sd"] / unit
            axes.errorbar(mean, place, xerr=spread, fmt="o", color="black", ms=4, lw=1, capsize=3)
        axes.set_yticks(
            places, [f"{row['column'][:20]}\n{row['group'][:20]}" for row in rows], size=8
        )
        axes.set(xlabel="standard score; bars show mean ± SD", ylim=(places[-1] + 0.7, -0.7))
        axes.grid(axis="y", visible=False)

    return svg(draw, height=min(0.9 + 0.4 * (places[-1] + 1), 200))
