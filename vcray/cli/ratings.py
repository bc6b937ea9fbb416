"""`vcray validate` and `vcray calibrate`."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import vcray
from vcray.cli.printing import print_columns, print_json, printable
from vcray.complexity.settings import ScoreSettings
from vcray.progress import say
from vcray.settings import Device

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


def validate(
    rated: str,
    /,
    *,
    ratings: str | None = None,
    column: str | None = None,
    json: bool = False,
    device: Device = "auto",
    workers: int | None = None,
    settings: Annotated[ScoreSettings, Parameter(name="*", group="Settings")] = ScoreSettings(),
) -> None:
    """Measure how well the metrics agree with people's ratings.

    It judges every metric that needs no torch, unless you name some with --metric or --only.

    Args:
        rated: SAVOIAS, or a folder of images with a CSV or xlsx of image, rating and category.
        ratings: The table of ratings, if it is elsewhere or one of several.
        column: The table's column of ratings, if it has another name.
        json: Print the rows as JSON Lines, and nothing else.
        device: Where dinov2 runs.
        workers: Use at most this many cores. Default: all.
    """
    given = settings.model_dump(exclude_unset=True)
    result = vcray.validate(
        rated, ratings=ratings, column=column, device=device, workers=workers, **given
    )
    _print_validation(result, json=json)


def calibrate(
    *rated: Annotated[str, Parameter(required=True)],
    output: Annotated[str, Parameter(alias="-o")],
    metric: str = "perceived",
    network: Literal["small", "dinov2"] | None = None,
    ratings: str | None = None,
    column: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    device: Device = "auto",
    workers: int | None = None,
) -> None:
    """Fit a learned metric to your own ratings.

    The result is a head, a small file of weights for `vcray score --head`. The command prints how
    well it predicts ratings that it has not seen.

    Args:
        rated: Images and their ratings, as for validate. Each of several sets keeps its own scale.
        output: The JSON file to write the head to, local or s3://.
        metric: The metric to fit: perceived, sae, or clutter, which has no neural network.
        network: The network behind perceived. The default is small, and dinov2 needs torch.
        ratings: The table of ratings, if it is elsewhere or one of several.
        column: The table's column of ratings, if it has another name.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Replace a head that was fitted to other ratings.
        device: Where dinov2 runs.
        workers: Use at most this many cores. Default: all.
    """
    result = vcray.calibrate(
        rated,
        output,
        metric=metric,
        network=network,
        ratings=ratings,
        column=column,
        overwrite=overwrite,
        device=device,
        workers=workers,
    )
    _print_validation(result, json=json)
    use = f"vcray score IMAGES --head {shlex.quote(output)}"
    (say if json else print)(printable(f"To score with the new head: {use}"))


def _print_validation(result: "Validation", *, json: bool) -> None:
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
