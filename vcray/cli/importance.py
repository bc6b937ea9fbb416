"""`vcray importance`."""

import shlex
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import vcray
from vcray.cli.printing import printable_lines
from vcray.cli.tables import print_table
from vcray.errors import UsageError
from vcray.importance.settings import ImportanceSettings, Rule
from vcray.progress import say

if TYPE_CHECKING:
    import pyarrow as pa

    from vcray.pipelines.importance.run import ImportanceResult


def importance(
    scenes: str,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    model: str | None = None,
    json: bool = False,
    overwrite: bool = False,
    address: str | None = None,
    settings: Annotated[
        ImportanceSettings, Parameter(name="*", group="Settings")
    ] = ImportanceSettings(),
) -> None:
    """Study which objects in a scene people mention, or with --model, rank those of new scenes.

    Args:
        scenes: A folder in the layout of Abstract Scenes, or its file of scenes; local or s3://.
        output: The run's folder, local or s3://. With --model, a folder for the ranking's table.
        model: An earlier run. Its model ranks the objects of the scenes, which need no sentences.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Start the run afresh. This removes only what vcray wrote.
        address: HOST:PORT of a Ray cluster's head, or auto. Default: RAY_ADDRESS, or a private Ray.
    """
    given = settings.model_fields_set
    if model is not None:
        if address or given - {"rule"}:
            raise UsageError("With --model, the only setting is --rule, and Ray is not used.")
        rule = settings.rule if given else None
        table = vcray.rank_scenes(scenes, model, output, rule=rule, overwrite=overwrite)
        summary = output and f"Ranked {len(table):,} objects. The table is in {output}"
    elif output is not None:
        result = vcray.study_importance(
            scenes, output, overwrite=overwrite, address=address, **dict(settings)
        )
        table = result.results
        summary = (
            f"{_summary(result, settings.rule)}\n\n"
            f"The tables and the model are in {output}. Next: vcray report {shlex.quote(output)}"
        )
    else:
        from vcray.datasets.abstract_scenes import refuse_image

        refuse_image(scenes)
        raise UsageError("Give -o RUN to run the study, or --model RUN to rank the objects.")

    if json:
        print_table(table, json=True)
    if summary:
        (say if json else print)(printable_lines(summary))
    elif not json:
        _print_ranking(table)


def _summary(result: "ImportanceResult", rule: Rule) -> str:
    counts = result.counts
    line = "{:<28}{:>9}{:>10}{:>8}   {}".format
    lines = [
        f"{counts['scenes']:,} scenes: {counts['train_scenes']:,} train, {counts['val_scenes']:,} "
        f"val and {counts['test_scenes']:,} test; {counts['empty_scenes']:,} are empty and "
        f"{counts['scenes_without_sentences']:,} have no sentences.",
        f"On test, by the {rule} rule:\n",
        line("method", "accuracy", "balanced", "mse", "points over instance (95%)"),
    ]
    for row in result.results.to_pylist():
        if (row["rule"], row["split"]) == (rule, "test"):
            gain = (100 * row[f"accuracy_gain{end}"] for end in ("", "_low", "_high"))
            lines.append(
                line(
                    row["method"],
                    f"{row['accuracy']:.1%}",
                    f"{row['balanced_accuracy']:.1%}",
                    "-" if row["mse"] is None else f"{row['mse']:.4f}",
                    "-"
                    if row["method"] == "instance"
                    else "{:+5.1f} ({:+.1f} to {:+.1f})".format(*gain),
                )
            )
    return "\n".join(lines)


def _print_ranking(table: "pa.Table") -> None:
    line = "{:>5}  {:>4}  {:>11}  {:>5}  {:<9}  {}".format
    print(line("scene", "rank", "probability", "score", "important", "name"))
    for batch in table.to_batches(10_000):
        for row in batch.to_pylist():
            figures = f"{row['probability']:.2f}", f"{row['score']:.2f}"
            label = "yes" if row["important"] else "no"
            print(line(row["scene"], row["rank"], *figures, label, row["name"]))
