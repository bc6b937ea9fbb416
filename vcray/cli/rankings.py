"""A ranking of objects, for people to read."""

from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from vcray.cli.columns import print_columns

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_AT_ONCE = 10_000


def print_ranking(table: "pa.Table") -> None:
    """A line for each piece of clip art, for each box, or for each caption."""
    if "png" in table.column_names:
        _print_clip_art(table)
    elif "caption" in table.column_names:
        _print_captions(table)
    else:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            lines = list(map(_box_line, table.slice(start, _ROWS_AT_ONCE).to_pylist()))
            header = ["image", "rank", "probability", "x", "y", "width", "height", "name"]
            print_columns(lines if start else [header, *lines], "<>>>>>><")


def _print_clip_art(table: "pa.Table") -> None:
    line = "{:>5}  {:>4}  {:>11}  {:>5}  {:<9}  {}".format
    print(line("scene", "rank", "probability", "score", "important", "name"))
    for batch in table.to_batches(_ROWS_AT_ONCE):
        for row in batch.to_pylist():
            figures = f"{row['probability']:.2f}", f"{row['score']:.2f}"
            label = "yes" if row["important"] else "no"
            print(line(row["scene"], row["rank"], *figures, label, row["name"]))


def _box_line(row: dict[str, Any]) -> list[str]:
    if row["name"] is None:
        return [row["image"], *"------", f"({row.get('error') or 'no objects'})"]
    verdict = [str(row["rank"]), f"{row['probability']:.2f}"] if row["rank"] else ["-", "-"]
    box = (f"{row[side]:.0f}" for side in ("x", "y", "width", "height"))
    return [row["image"], *verdict, *box, row["name"]]


def _print_captions(table: "pa.Table") -> None:
    table = table.select(["scene", "image", "caption", "name", "probability", "left_out"])
    rows = (row for batch in table.to_batches(_ROWS_AT_ONCE) for row in batch.to_pylist())
    lines = [["image", "leaves out", "caption"]]
    for (_, image, caption), group in groupby(rows, itemgetter("scene", "image", "caption")):
        if caption is not None:
            boxes = list(group)
            missed = {box["name"]: box["probability"] for box in boxes if box["left_out"]}
            names = ", ".join(f"{name} ({chance:.2f})" for name, chance in missed.items())
            is_judged = any(box["probability"] is not None for box in boxes)
            lines.append([image, names or ("nothing" if is_judged else "-"), caption])
    print_columns(lines, "<<<")
