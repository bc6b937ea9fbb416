"""The paper's Figures 3 to 5, and a heat map of what was trained on against what was evaluated."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from vcray.captions.settings import ALL
from vcray.reports.figures import COLORS, svg
from vcray.reports.grid import paper
from vcray.reports.grid.results import HEADLINE, NAMES, Place, Results, Rows
from vcray.reports.grid.tables import training_sizes

_LOSSES = {"classification": "Cross-entropy", "regression": "Squared error"}
_SPLIT_COLORS = dict(zip(("val", "test"), COLORS, strict=True))
_LEVELS = ("none", "nouns", "+ verbs", "+ adj.", "+ adv.")


class PaperFigure(NamedTuple):
    """`name` is that of its file."""

    name: str
    caption: str
    svg: bytes


def figure_3(histogram: Rows) -> PaperFigure:
    """The distribution of scores."""

    def draw(axes: Axes) -> None:
        for split, color in zip(("train", "val"), COLORS, strict=True):
            rows = [row for row in histogram if row["split"] == split]
            images = np.array([row["images"] for row in rows])
            edges, label = [0, *(row["high"] for row in rows)], f"{split}, {images.sum():,} images"
            look: dict[str, Any] = (
                {"fill": True, "alpha": 0.4} if split == "train" else {"linewidth": 1.5}
            )
            axes.stairs(images / images.sum(), edges, color=color, label=label, **look)
        axes.set(xlabel="Score", ylabel="Share of images", xlim=(0, 1))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        _legend_above(axes, 2)

    return PaperFigure("figure-3", "Figure 3. The scores of the train and val images.", svg(draw))


def figure_4(sizes: Rows) -> PaperFigure:
    """The balance of the classes in each domain."""
    by_domain = training_sizes(sizes)
    names = sorted(
        by_domain, key=lambda name: by_domain[name]["noncomplex"] - by_domain[name]["complex"]
    )

    def draw(axes: Axes) -> None:
        places = np.arange(len(names))
        for label, color, shift in zip(
            ("complex", "noncomplex"), COLORS[::-1], (-0.2, 0.2), strict=True
        ):
            counts = [by_domain[name][label] for name in names]
            axes.barh(places + shift, counts, 0.4, color=color, label=label)
        axes.set_yticks(places, names)
        axes.set(xlabel="Training captions", ylim=(len(names) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(visible=False, axis="y")
        _legend_above(axes, 2)

    caption = "Figure 4. Complex and noncomplex training captions by domain."
    return PaperFigure("figure-4", caption, svg(draw, max(3.1, 0.7 + 0.2 * len(names))))


def figure_5(results: Results, task: str, figure: str) -> PaperFigure | None:
    """Accuracy or loss against the level of masking, on each split that has enough images."""
    places = results.by_level(task)
    firsts = (places[0]._replace(split=split) for split in _SPLIT_COLORS)
    images = {p.split: results.images(figure, p) for p in firsts if results.value(figure, p)}
    if not images:
        return None

    def line(axes: Axes, model: str, split: str, color: str) -> None:
        found = {
            p.level: results.value(figure, p._replace(model=model, split=split)) for p in places
        }
        values = {level: value for level, value in found.items() if value}
        levels, means = list(values), [value.mean for value in values.values()]
        if model == "tfidf":
            axes.plot(levels, means, ".:", color=color, linewidth=1, label=f"TF-IDF, {split}")
            return
        axes.plot(levels, means, "o-", color=color, markersize=4, label=split)
        low, high = ([getattr(value, end) for value in values.values()] for end in ("low", "high"))
        axes.fill_between(levels, low, high, color=color, alpha=0.13, linewidth=0)
        for level, value in values.items():
            if value.spread is not None:
                axes.plot([level] * len(value.seeds), value.seeds, "_", color=color)

    def draw(axes: Axes) -> None:
        for split in images:
            line(axes, "encoder", split, _SPLIT_COLORS[split])
            line(axes, "tfidf", split, _SPLIT_COLORS[split])
        if places[0].trained_on == ALL and (quoted := paper.BY_LEVEL.get((task, figure))):
            axes.plot(list(quoted), list(quoted.values()), "kx", label="the paper")
        axes.set_xticks(range(len(_LEVELS)), [f"{at}\n{name}" for at, name in enumerate(_LEVELS)])
        axes.set(
            xlabel="Level of masking", ylabel=_LOSSES[task] if figure == "loss" else "Accuracy"
        )
        _legend_above(axes, 3)

    counts = " and ".join(f"{count:,} {split}" for split, count in images.items())
    caption = f"Figure 5. {NAMES[figure]} of the {task} model, on {counts} images."
    return PaperFigure(f"figure-5-{task}-{figure}", caption, svg(draw, 3.5))


def heat_map(results: Results, task: str, split: str) -> PaperFigure | None:
    """A row for each model, and a column for each domain. The one chosen on val has a frame."""
    figure, models, domains = HEADLINE[task], results.trained(task), results.domains

    def mean(model: Place, domain: str) -> float:
        value = results.value(figure, model._replace(evaluated_on=domain, split=split))
        return value.mean if value else np.nan

    cells = np.ma.masked_invalid([[mean(model, domain) for domain in domains] for model in models])
    if not cells.count():
        return None
    names = [model.trained_on for model in models]
    places = (models[0]._replace(evaluated_on=domain, split=split) for domain in domains)
    titles = [f"{place.evaluated_on} ({results.images(figure, place):,})" for place in places]

    def draw(axes: Axes) -> None:
        axes.pcolormesh(cells, cmap="Blues", edgecolors="white", linewidth=0.5)
        for row, column in np.argwhere(~np.ma.getmaskarray(cells)):
            value = cells[row, column]
            color = "white" if value > 0.4 * cells.min() + 0.6 * cells.max() else "black"
            text = f"{100 * value:z.0f}"
            axes.text(column + 0.5, row + 0.53, text, ha="center", va="center", size=8, color=color)
        for column, domain in enumerate(domains):
            if len(models) > 1 and (best := results.best(task, domain)):
                corner = column, names.index(best.trained_on)
                axes.add_patch(
                    Rectangle(
                        corner, 1, 1, fill=False, color="#f08a24", clip_on=False, linewidth=1.5
                    )
                )
        axes.set_xticks(
            np.arange(len(domains)) + 0.5,
            titles,
            size=9,
            rotation=50,
            ha="right",
            rotation_mode="anchor",
        )
        axes.set_yticks(np.arange(len(names)) + 0.5, names, size=9)
        axes.set(xlabel="Evaluated on (images)", ylabel="Trained on", ylim=(len(names), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.grid(visible=False)

    caption = f"{task.capitalize()} on {split}: {NAMES[figure]} \u00d7 100."
    return PaperFigure(
        f"heat-map-{task}-{split}", caption, svg(draw, 1 + 0.245 * max(len(names), 2))
    )


def _legend_above(axes: Axes, columns: int) -> None:
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.45, 1), "columnspacing": 1}
    axes.legend(frameon=False, ncols=columns, fontsize=9, **place)
