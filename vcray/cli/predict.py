"""`vcray predict`."""

from typing import Annotated, Any

from cyclopts import Parameter

from vcray.captions.explanation import shades
from vcray.captions.settings import PredictSettings
from vcray.cli.printing import print_columns, print_table, printable
from vcray.pipelines.placement import Placement
from vcray.progress import say

_FORMATS = {
    "prediction": ".3f",
    "distinct_regions": ".0f",
    "perceived": ".3f",
    "captions": ",",
    "caption": "",
}


def predict(
    model: str,
    /,
    *captions: str,
    table: Annotated[str | None, Parameter(name="--input")] = None,
    output: Annotated[str | None, Parameter(alias="-o")] = None,
    explain: bool = False,
    json: bool = False,
    overwrite: bool = False,
    settings: Annotated[PredictSettings, Parameter(name="*", group="Settings")] = PredictSettings(),
    placement: Annotated[Placement, Parameter(name="*", group="Where")] = Placement(),
) -> None:
    """Predict how complex an image is from its caption alone.

    It prints the predictions, or with -o writes them to a Parquet table.

    Args:
        model: builtin, which ships with vcray, or a folder that `vcray train` wrote.
        captions: Sentences, each in quotes.
        table: A CSV or Parquet table with a caption column, local or s3://.
        output: A folder, local or s3://. The same command again does only what is missing.
        explain: Show each word's effect: how much the prediction drops without that word.
        json: Print the rows as JSON Lines, and nothing else.
        overwrite: Predict afresh. This removes only what vcray wrote.
    """
    from vcray.pipelines.captions.predict_dispatch import predict_captions

    rows = predict_captions(
        model, captions, table, output, settings, placement, explain=explain, overwrite=overwrite
    )
    if json:
        print_table(rows, json=True)
    elif explain:
        _print_explanations(rows.to_pylist())
    elif output is None:
        _print_predictions(rows.to_pylist(), rows.column_names, settings.per_image)
    if output is not None:
        (say if json else print)(printable(f"The table of {len(rows):,} rows is in {output}"))


def _print_predictions(rows: list[dict[str, Any]], columns: list[str], per_image: bool) -> None:
    formats = {name: form for name, form in _FORMATS.items() if name in columns}
    formats |= {"image": ""} if per_image else {}
    lines = [
        ["-" if row[name] is None else format(row[name], form) for name, form in formats.items()]
        for row in rows
    ]
    print_columns([list(formats), *lines], ">" * (len(formats) - 1) + "<")


def _print_explanations(rows: list[dict[str, Any]]) -> None:
    """Each word above its effect. On a terminal, the word is also shaded by it."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for row in rows:
        if row["prediction"] is None:
            console.print("-\n")
            continue
        layers = [row["words"], *[row["masked"]] * (row["masked"] != row["words"])]
        layers.append([f"{effect:+z.3f}" for effect in row["effects"]])
        lines = [
            Text(f"{row['prediction']:.3f}" if not at else " " * 5) for at in range(len(layers))
        ]
        for shade, *cells in zip(shades(row["effects"]), *layers, strict=True):
            cells = list(map(printable, cells))
            width = max(map(cell_len, cells))
            if lines[0].cell_len + width + 2 > console.width and lines[0].cell_len > 5:
                console.print(*lines, sep="\n", soft_wrap=True)
                lines = [Text(" " * 5) for _ in layers]
            for line, cell in zip(lines, cells, strict=True):
                line.append("  ")
                style = f"#000000 on {shade}" if line is lines[0] else "dim"
                line.append(cell + " " * (width - cell_len(cell)), style)
        console.print(*lines, sep="\n", end="\n\n", soft_wrap=True)
