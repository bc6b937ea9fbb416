import csv
import shutil
from pathlib import Path
from statistics import stdev
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vcray
from tests.support.browser import PHONE, opened
from tests.support.commands import call
from tests.support.grid_fixtures import MARKUP, ODD_DOMAIN
from vcray.errors import VcrayError


def change(folder, name, changes):
    """Rewrite each row of a table with the values that `changes(row)` gives."""
    table = pq.read_table(path := folder / f"{name}.parquet")
    rows = [row | changes(row) for row in table.to_pylist()]
    pq.write_table(pa.Table.from_pylist(rows, table.schema), path)


@pytest.fixture(scope="module")
def large_grid(small_grid, tmp_path_factory):
    """As if it had a hundred times the images."""
    folder = tmp_path_factory.mktemp("large") / "grid"
    shutil.copytree(small_grid, folder, ignore=shutil.ignore_patterns("models"))
    change(folder, "sizes", lambda row: {"images": 100 * row["images"]})
    return folder


@pytest.fixture(scope="module")
def report(large_grid, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "page.html"
    done = call("report", large_grid, "-o", path)
    assert (str(path) in done.stdout, "page_files" in done.stderr) == (True, True)
    return path


def stored(path, **wanted):
    return [row for row in pq.read_table(path).to_pylist() if wanted.items() <= row.items()]


def exported(page, name):
    with open(page.with_name(f"{page.stem}_files") / f"{name}.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_page_shows_the_grids_own_figures_beside_the_papers(report, small_grid):
    results = stored(small_grid / "results.parquet", model="encoder", task="regression", level=0)
    with opened(report) as page:
        shown = page.locator("#table-6-regression tbody tr").all_inner_texts()
        cells = {line.split("\t")[0]: line.split()[1:] for line in shown}
        for domain in ("all", "person", "vehicle"):
            rows = [row for row in results if row["evaluated_on"] == domain]
            val = min((r for r in rows if r["split"] == "val"), key=lambda row: row["loss"])
            (test,) = (
                r for r in rows if (r["split"], r["trained_on"]) == ("test", val["trained_on"])
            )
            assert cells[domain][:3:2] == [val["trained_on"], f"{val['pearson']:.3f}"]
            assert cells[domain][-5] == f"{test['loss']:.4f}"
        assert cells["all"][-4:] == ["all", "0.659", "0.030", "0.951"]
        assert len(cells) == 13
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 10

        example = stored(small_grid / "examples.parquet", task="regression", level=0)[0]
        words = page.locator("#examples-regression .highest q").first.locator("span")
        assert words.all_text_contents() == example["words"]
        effect = max(example["effects"], key=abs)
        strongest = words.nth(example["effects"].index(effect))
        color = strongest.evaluate("word => getComputedStyle(word).backgroundColor")
        red, _, blue = map(int, color[4:-1].split(","))
        assert (red - blue) * effect > 0


def test_on_a_phone_the_page_fits_and_users_text_stays_text(report):
    with opened(report, PHONE) as page:
        page.locator("summary").first.press("Enter")
        assert page.locator("details .example:visible").count() > 0
        assert MARKUP in page.locator("main").text_content()
        assert page.locator("#table-4 tbody th").last.inner_text() == ODD_DOMAIN
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


def test_the_tables_are_files_for_a_spreadsheet_and_for_latex(report, mini_dataset):
    captions, files = stored(mini_dataset / "captions.parquet"), report.with_name("page_files")
    food = [row for row in captions if row["split"] == "train" and "food" in row["domains"]]
    labels = [row["label"] for row in food]
    by_domain = {row.pop("domain"): list(row.values()) for row in exported(report, "table-4")}
    counts = labels.count(1), labels.count(0), len(food), 16_792, 1_521, 77_820
    assert by_domain["food"] == list(map(str, counts))
    assert f"'{ODD_DOMAIN}" in by_domain
    test = exported(report, "table-2")[-1]
    assert (test["images"], test["paper_images"]) == ("7100", "5000")

    assert r"=A1 \textless{}b\textgreater{}\&\_\% &" in (files / "table-4.tex").read_text()
    assert len(list(files.glob("*.tex"))) == len(list(files.glob("*.csv"))) == 6
    for path in files.glob("*.tex"):
        lines = path.read_text().replace(r"\&", "").splitlines()
        assert {line.count("&") + 1 for line in lines[5:-2] if line != r"\midrule"} == {
            len(lines[1].rpartition("{")[2]) - 1
        }
    assert [ElementTree.parse(path).getroot().tag[-3:] for path in files.glob("*.svg")] == [
        "svg"
    ] * 10


def test_the_best_is_chosen_on_val_by_the_mean_of_its_seeds(large_grid, tmp_path):
    folder = shutil.copytree(large_grid, tmp_path / "grid")
    accuracies = {
        ("all", "val"): (0.9, 0.5, 0.7),
        ("all", "test"): (1, 1, 1),
        ("person", "val"): (0.7, 0.8, 0.75),
        ("person", "test"): (0.2, 0.4, 0.9),
    }
    table = pq.read_table(folder / "results.parquet")
    rows = [
        row | {"seed": seed, "accuracy": accuracy}
        for row in stored(folder / "results.parquet", task="classification", error=None)
        for seed, accuracy in enumerate(accuracies[row["trained_on"], row["split"]])
    ]
    pq.write_table(pa.Table.from_pylist(rows, table.schema), folder / "results.parquet")
    vcray.report(folder)
    best = exported(folder / "_report.html", "table-6-classification")[0]
    figures = [float(best[name]) for name in ("val_accuracy", "test_accuracy", "test_accuracy_sd")]
    assert (best["trained_on"], figures) == (
        "person",
        pytest.approx([0.75, 0.5, stdev([0.2, 0.4, 0.9])]),
    )
    assert "0.750 <small>± 0.050</small>" in (folder / "_report.html").read_text()


def test_only_the_files_of_an_earlier_report_are_replaced(report, large_grid, tmp_path):
    files = shutil.copytree(report.with_name("page_files"), tmp_path / "page_files")
    (files / "notes.csv").write_text("mine")
    (files / "table-2.csv").write_text("stale")
    vcray.report(large_grid, tmp_path / "page.html")
    assert exported(tmp_path / "page.html", "table-2") == exported(report, "table-2")
    assert (files / "notes.csv").read_text() == "mine"
    (files / "_vcray.txt").unlink()
    with pytest.raises(VcrayError, match="did not write"):
        vcray.report(large_grid, tmp_path / "page.html")


def findings(path):
    with opened(path) as page:
        bold = page.locator("#findings b").all_inner_texts()
        return page.locator("#findings").inner_text(), bold


def test_a_tiny_grid_claims_nothing_and_says_why(small_grid, tmp_path):
    vcray.report(small_grid, path := tmp_path / "page.html")
    text, bold = findings(path)
    assert "Test has only 14 labelled images, too few" in text
    assert "On the 71 images of test" in text
    assert text.count("val is too small") == 2
    assert "the paper" not in text.lower()
    assert not [words for words in bold if "%" in words or "domains" in words]
    for task in ("classification", "regression"):
        assert {row["trained_on"] for row in exported(path, f"table-6-{task}")} == {""}
    assert exported(path, "table-6-classification")[0]["val_images"] == "2"
    assert {row["test_accuracy"] for row in exported(path, "levels-regression")} == {""}
    assert not list(tmp_path.glob("page_files/figure-5-classification*"))


@pytest.mark.parametrize("has_learned", [False, True])
def test_only_a_classifier_that_beats_chance_is_in_bold(large_grid, tmp_path, has_learned):
    def figures(row):
        accuracy = 0.52 + has_learned * (0.3 if row["trained_on"] == "all" else 0.2)
        ends = {"accuracy_low": accuracy - 0.05, "accuracy_high": accuracy + 0.05}
        majority = {f"baseline_accuracy{end}": 0.5 for end in ("", "_low", "_high")}
        return {"accuracy": accuracy} | ends | majority

    folder = shutil.copytree(large_grid, tmp_path / "grid")
    change(folder, "results", figures)
    text, bold = findings(Path(vcray.report(folder)))
    sizes = stored(folder / "sizes.parquet", task="classification", split="val")
    domains = sum(row["images"] > 0 for row in sizes) - 1
    assert "On the 1,400 labelled images of test" in text
    assert ("82.0%" in bold, f"{domains} of {domains} domains" in bold) == (has_learned,) * 2
    assert ("52.0% (95% interval 47.0% to 57.0%). That is not clearly" in text) != has_learned
    assert "52.0%" not in bold


def test_a_models_page_gives_no_headline_from_a_tiny_val(small_grid, tmp_path):
    vcray.report(small_grid / "models/classification-all-level0-seed0", tmp_path / "page.html")
    with opened(tmp_path / "page.html") as page:
        headline = page.locator(".headline").inner_text()
    assert "val images 2" in " ".join(headline.split())
    assert "accuracy" not in headline
