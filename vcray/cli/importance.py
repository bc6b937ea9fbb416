"""`vcray importance`."""

import shlex
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from vcray.cli.printing import print_columns, print_table, printable_lines
from vcray.datasets.images.names import kind_by_suffix
from vcray.errors import UsageError
from vcray.importance.settings import DetectSettings, ImportanceSettings, Rule
from vcray.pipelines.placement import Placement
from vcray.progress import say

if TYPE_CHECKING:
    import pyarrow as pa

    from vcray.pipelines.importance.run import ImportanceResult

_ROWS_AT_ONCE = 10_000
_NO_OBJECTS = "no objects of COCO's 80 kinds"


def importance(
    *scenes: Annotated[str, Parameter(required=True)],
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    model: str | None = None,
    captions: str | None = None,
    show: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    settings: Annotated[
        ImportanceSettings, Parameter(name="*", group="Settings")
    ] = ImportanceSettings(),
    detection: Annotated[
        DetectSettings, Parameter(name="*", group="Photographs")
    ] = DetectSettings(),
    placement: Annotated[Placement, Parameter(name="*", group="Where")] = Placement(),
) -> None:
    """Rank the objects in a scene by how likely people are to mention them.

    To rank the objects in a photograph: vcray importance photo.jpg

    To run the study that trains such a model: vcray importance coco -o RUN

    Args:
        scenes: Photographs, COCO's annotations or Abstract Scenes, local or s3://.
        output: The run's folder, local or s3://. With --model, a folder for the ranking's table.
        model: The model to rank with: builtin, which ships with vcray, or a study's folder.
            Default: builtin, if all the scenes are image files.
        captions: With --model, a table or COCO file of captions, to check for what they leave out.
        show: With --model, a .png or .jpg file in which to draw the photographs and their boxes.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Start the run afresh. This removes only what vcray wrote.
    """
    if model is None and all(kind_by_suffix(scene) == "image" for scene in scenes):
        model = "builtin"
    if model is None:
        for_ranking = (detection.model_fields_set | placement.model_fields_set) - {"address"}
        if output is None or captions or show or for_ranking or len(scenes) > 1:
            raise UsageError(
                "To rank objects, give --model builtin or --model RUN. "
                "To run the study, name one data set and give -o RUN."
            )
        _study(scenes[0], output, settings, placement, json=json, overwrite=overwrite)
        return
    if for_study := settings.model_fields_set - {"rule"}:
        raise UsageError(f"--{min(for_study).replace('_', '-')} is for a study, not for --model.")
    from vcray.api.importance import rank_inputs
    from vcray.pipelines.importance.models import Fitted

    fitted = Fitted.load(model, settings.rule if settings.model_fields_set else None)
    table = rank_inputs(
        scenes,
        fitted,
        output,
        detection,
        placement,
        captions=captions,
        show=show,
        overwrite=overwrite,
    )
    if json:
        print_table(table, json=True)
    elif output is None:
        _print_ranking(table)
    if output is not None:
        count = len(table["scene"].unique())
        kind = "scenes" if "png" in table.column_names else "images"
        summary = f"Ranked the objects of {count:,} {kind}. The table is in {output}"
        (say if json else print)(printable_lines(summary))
    if show:
        say(printable_lines(f"The figure is in {show}"))


def _study(
    scenes: str,
    output: str,
    settings: ImportanceSettings,
    placement: Placement,
    *,
    json: bool,
    overwrite: bool,
) -> None:
    from vcray.pipelines.importance.run import importance_run

    result = importance_run(
        scenes, output, settings, overwrite=overwrite, address=placement.address
    )
    if json:
        print_table(result.results, json=True)
    summary = (
        f"{_summary(result, settings.rule)}\n\n"
        f"The tables and the model are in {output}. Next: vcray report {shlex.quote(output)}"
    )
    (say if json else print)(printable_lines(summary))


def _summary(result: "ImportanceResult", rule: Rule) -> str:
    counts = result.counts
    line = "{:<28}{:>9}{:>10}{:>7}{:>8}   {}".format
    lines = [
        f"{counts['scenes']:,} scenes: {counts['train_scenes']:,} train, {counts['val_scenes']:,} "
        f"val and {counts['test_scenes']:,} test; {counts['empty_scenes']:,} are empty and "
        f"{counts['scenes_without_sentences']:,} have no sentences.",
        f"On test, by the {rule} rule:\n",
        line("method", "accuracy", "balanced", "AP", "mse", "points over instance (95%)"),
    ]
    for row in result.results.to_pylist():
        if (row["rule"], row["split"]) == (rule, "test"):
            gain = (100 * row[f"accuracy_gain{end}"] for end in ("", "_low", "_high"))
            lines.append(
                line(
                    row["method"],
                    f"{row['accuracy']:.1%}",
                    f"{row['balanced_accuracy']:.1%}",
                    f"{precision:.3f}" if (precision := row.get("average_precision")) else "-",
                    "-" if row["mse"] is None else f"{row['mse']:.4f}",
                    "-"
                    if row["method"] == "instance"
                    else "{:+5.1f} ({:+.1f} to {:+.1f})".format(*gain),
                )
            )
    return "\n".join(lines)


def _print_ranking(table: "pa.Table") -> None:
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
        return [row["image"], *"------", f"({row.get('error') or _NO_OBJECTS})"]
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
