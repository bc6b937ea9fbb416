"""The paper's Tables 2, 4 and 6 and the figures behind its Figure 5, ours beside its own."""

from vcray.captions.settings import ALL
from vcray.reports.grid import paper
from vcray.reports.grid.results import HEADLINE, NAMES, Place, Results, Rows, in_order
from vcray.reports.grid.table import CellValue, Column, PaperTable

_OURS, _PAPER = "This data set", "The paper"
_LOSS_DECIMALS = {"classification": 3, "regression": 4}
MASKED = ("nothing", "nouns", "also verbs", "also adjectives", "also adverbs")


def table_2(sizes: Rows) -> PaperTable:
    """Images and captions for each task and split."""
    counts = ("images", "captions")
    rows: list[list[CellValue]] = [
        [*key, *(row[name] for name in counts), *paper.SIZES[key]]
        for row in sizes
        if row["domain"] == ALL
        for key in [(row["task"], row["split"])]
    ]
    columns = [Column("task", "Task"), Column("split", "Split"), *_both(counts)]
    return PaperTable("table-2", "Table 2: images and captions", columns, rows)


def table_4(sizes: Rows) -> PaperTable:
    """Training captions for each domain."""
    counts, unquoted = ("complex", "noncomplex", "captions"), (None, None, None)
    rows: list[list[CellValue]] = [
        [name, *(row[count] for count in counts), *(paper.DOMAINS.get(name) or unquoted)]
        for name, row in training_sizes(sizes).items()
    ]
    columns = [Column("domain", "Domain"), *_both(("complex", "noncomplex", "regression"))]
    return PaperTable("table-4", "Table 4: training captions by domain", columns, rows)


def training_sizes(sizes: Rows) -> dict[str, dict[str, int]]:
    """For each domain but `all`."""
    rows = {r["domain"]: r for r in sizes if (r["task"], r["split"]) == ("regression", "train")}
    return {name: rows[name] for name in in_order(rows) if name != ALL}


def table_6(results: Results, task: str) -> PaperTable:
    """For each domain, the model that does best on its val, and how that one does on test."""
    figure, decimals = HEADLINE[task], _LOSS_DECIMALS[task]
    is_classifier = task == "classification"
    on_val = [
        Column(figure, NAMES[figure], "Val", has_interval=True),
        *[Column("baseline_accuracy", "Majority", "Val")] * is_classifier,
        Column("loss", "Loss", "Val", decimals),
        Column("average_precision", "AP", "Val"),
    ]
    on_test = [
        Column(figure, NAMES[figure], "Test", has_interval=True),
        on_val[1]._replace(group="Test"),
    ]
    rows = []
    for domain in results.domains:
        best = results.best(task, domain)
        row: list[CellValue] = [domain, best.trained_on if best else None]
        for split, of_split in (("val", on_val), ("test", on_test)):
            place = (best or Place(task, ALL, 0, domain))._replace(split=split)
            row.append(results.images(figure, place))
            row += [results.value(column.name, place) if best else None for column in of_split]
        rows.append([*row, *paper.BEST[task].get(domain, [None] * 4)])
    quoted = {"trained_on": "Trained on", figure: NAMES[figure], "loss": "Loss"}
    columns = [
        Column("evaluated_on", "Evaluated on"),
        Column("trained_on", "Best trained on"),
        *(
            column._replace(name=f"{column.group.lower()}_{column.name}")
            for of_split in (on_val, on_test)
            for column in (Column("images", "Images", of_split[0].group), *of_split)
        ),
        *(Column(f"paper_{name}", title, _PAPER) for name, title in quoted.items()),
        Column("paper_average_precision", "AP", _PAPER),
    ]
    title = (
        f"Table 6, {task}: the best model for each domain, at level {results.least_masked(task)}"
    )
    return PaperTable(f"table-6-{task}", title, columns, rows)


def table_of_levels(results: Results, task: str) -> PaperTable:
    """One domain's models at each level, beside a baseline that sees no word order."""
    figure, places = HEADLINE[task], results.by_level(task)
    second = "loss" if task == "classification" else "accuracy"
    wanted = [
        (model, split, name)
        for model, split in (("encoder", "val"), ("encoder", "test"))
        for name in dict.fromkeys((figure, second, "loss"))
    ] + [("tfidf", split, figure) for split in ("val", "test")]
    columns = [Column("level", "Level"), Column("masked", "Masked")]
    for model, split, name in wanted:
        is_ours = model == "encoder"
        images = results.images(figure, places[0]._replace(split=split))
        heading = f"{split.title()}, {images:,} images"
        title, group = (NAMES[name], heading) if is_ours else (split.title(), "TF-IDF")
        decimals = _LOSS_DECIMALS[task] if name == "loss" else 3
        label = f"{split}_{name}" if is_ours else f"tfidf_{split}_{name}"
        columns.append(Column(label, title, group, decimals, is_ours and name == figure))
    columns.append(Column(f"paper_{figure}", NAMES[figure], _PAPER))
    rows: list[list[CellValue]] = [
        [
            place.level,
            MASKED[place.level],
            *(results.value(name, place._replace(model=m, split=s)) for m, s, name in wanted),
            paper.BY_LEVEL[task, figure].get(place.level) if place.trained_on == ALL else None,
        ]
        for place in places
    ]
    title = f"{task.capitalize()} by level of masking, trained on {places[0].trained_on}"
    return PaperTable(f"levels-{task}", title, columns, rows)


def _both(names: tuple[str, ...]) -> list[Column]:
    return [
        Column(prefix + name, name.capitalize(), group)
        for prefix, group in (("", _OURS), ("paper_", _PAPER))
        for name in names
    ]
