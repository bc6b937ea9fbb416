"""`vcray evaluate`."""

from collections.abc import Mapping
from typing import Any, Literal

import vcray
from vcray.cli.printing import print_columns, print_json
from vcray.settings import Device

_FIGURES = {
    "loss": "loss",
    "accuracy": "accuracy",
    "baseline_accuracy": "majority",
    "average_precision": "AP",
    "pearson": "Pearson",
    "pearson_per_image": "by image",
}


def evaluate(
    model: str,
    dataset: str,
    /,
    *,
    split: Literal["val", "test"] = "val",
    device: Device = "auto",
    address: str | None = None,
    json: bool = False,
) -> None:
    """Compare a trained model with a TF-IDF baseline.

    It prints the accuracy of both on all captions, and for each domain, such as food or sports.

    Args:
        model: A folder that `vcray train` wrote.
        dataset: A folder that `vcray split` wrote.
        split: Choose between models on val, and keep test for the one that you report.
        device: auto takes a GPU if there is one.
        address: HOST:PORT of a Ray cluster's head, or auto. Default: RAY_ADDRESS, or else no Ray.
        json: Print the rows as JSON Lines, each figure with its interval, and nothing else.
    """
    rows = vcray.evaluate(model, dataset, split=split, device=device, address=address).to_pylist()
    if json:
        print_json(rows)
        return
    ours, baseline = ([row for row in rows if row["model"] == m] for m in ("encoder", "tfidf"))
    shown = [name for name in _FIGURES if ours[0][name] is not None]
    print(f"{ours[0]['task'].capitalize()} on {split}, {ours[0]['captions']:,} captions\n")
    overall = [(_FIGURES[n], _interval(ours[0], n), _interval(baseline[0], n)) for n in shown]
    print_columns([("", "encoder (95% interval)", "tfidf"), *overall], "<<<")
    if len(ours) > 1:
        print("\nBy domain, as encoder / tfidf\n")
        shown = [name for name in shown if name in {"accuracy", "average_precision", "pearson"}]
        lines = [
            (
                one["evaluated_on"],
                f"{one['captions']:,}",
                *(f"{_value(one, name)} / {_value(other, name)}" for name in shown),
                one["error"] or "",
            )
            for one, other in zip(ours[1:], baseline[1:], strict=True)
        ]
        header = ("domain", "captions", *(_FIGURES[name] for name in shown), "")
        print_columns([header, *lines], "<" + ">" * (len(shown) + 1) + "<")


def _value(row: Mapping[str, Any], name: str) -> str:
    return "-" if row[name] is None else f"{row[name]:.{4 if 'loss' in name else 3}f}"


def _interval(row: Mapping[str, Any], name: str) -> str:
    if row[f"{name}_low"] == row[f"{name}_high"]:  # Too few images for resamples to differ.
        return _value(row, name)
    return f"{_value(row, name)} ({_value(row, name + '_low')} to {_value(row, name + '_high')})"
