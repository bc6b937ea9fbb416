"""Correlations with people's ratings, on standard output."""

from typing import TYPE_CHECKING, Any

from vcray.cli.columns import print_columns
from vcray.cli.printing import print_json
from vcray.progress import say

if TYPE_CHECKING:
    from vcray.pipelines.ratings.result import Validation

_KEY = {
    "none": "as `score` gives it; a head only on images that it was not fitted to",
    "per_category": "a head for each category, cross-validated in 5 folds",
    "one_head": "one head for all images, cross-validated in 5 folds",
    "left_out": "a head that was fitted to the other categories alone",
    "quoted": "not measured: the paper's Table 1, at full size; its `all` is three categories",
    "all": "pooled as if the categories were equally complex, since each has its own scale",
}


def print_validation(result: "Validation", *, json: bool) -> None:
    """A block for each category, with each quoted figure below the measured one."""
    rows = result.table.to_pylist()
    if json:
        print_json(rows)
    elif not rows:
        print("There is no figure, since no image is left to judge on.")
    else:
        categories, metrics = ([row[name] for row in rows] for name in ("category", "metric"))
        rows.sort(key=lambda row: metrics.index(row["metric"]))
        rows.sort(key=lambda row: (row["category"] == "all", categories.index(row["category"])))
        lines = [["category", "metric", "fit", "images", "pearson [95%]", "spearman [95%]"]]
        for row in rows:
            if len(lines) > 1 and lines[-1][0] != row["category"] and len(set(metrics)) > 1:
                lines.append([""] * 6)
            names = [row["category"], row["metric"], row["fit"], f"{row['images']:,}"]
            lines.append([*names, _figure(row, "pearson"), _figure(row, "spearman")])
        print_columns(lines, "<<<><<")
        print()
        words = {row["fit"] for row in rows} | ({"all"} if len(set(categories)) > 1 else set())
        print_columns([(word, meaning) for word, meaning in _KEY.items() if word in words], "<<")
    for what, count in result.left_out.items():
        (say if json else print)(f"Left out, {what}: {count:,}")


def _figure(row: dict[str, Any], name: str) -> str:
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    if value is None:
        return "-"
    return f"{value:.2f}" if low is None else f"{value:.3f} [{low:.2f}, {high:.2f}]"
