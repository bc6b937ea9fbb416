import base64
import io
import itertools
import re
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import vcray
from tests.support.browser import DESKTOP, PHONE, opened
from tests.support.commands import call
from tests.support.pictures import encoded, hugging_face, png, tarred, write_files, zipped
from tests.support.stored_runs import scored_run, store_scores
from vcray.complexity.settings import ScoreSettings
from vcray.errors import StorageError
from vcray.pipelines.score.scorers import make_scorer
from vcray.reports.score import pictures
from vcray.reports.score.folders import compare_folders
from vcray.storage import s3
from vcray.storage.ranked_scores import ranked_scores
from vcray.storage.scores import SCHEMA

MARKUP = "\"'><img src=x onerror=alert(1)>{{7}}"
ARCHIVES = {
    "z.zip": zipped({"in/a.png": png(1)}),
    "t.tar": tarred({"a.png": png(2)}),
    "g.tgz": tarred({"a.png": png(3)}, "w:gz"),
    "h.parquet": hugging_face({"a.png": png(4)}),
    "plain.png": png(5),
}


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    files = {f"{('cats', MARKUP)[n % 2]}/{n}{MARKUP}.png": png(n) for n in range(44)}
    files |= {"cats/empty.png": b"", f"{MARKUP}.jpg": b"<script>alert(1)"}
    table = vcray.score(write_files(root / "photos", files)).table
    clutter = [value and 1 / value for value in table["regions"].to_pylist()]
    return store_scores(root / "run", table.append_column("clutter", [clutter]), [root / "photos"])


@pytest.fixture(scope="module")
def report(scores):
    assert "_report.html" in call("report", scores).stdout
    return scores / "_report.html"


def html_of(folder, output=None):
    with open(vcray.report(folder, output), encoding="utf-8") as file:
        return file.read()


def test_the_page_shows_the_runs_own_figures(report, scores):
    rows = [row for row in pq.read_table(scores).to_pylist() if not row["error"]]
    counts = sorted(row["distinct_regions"] for row in rows)
    perceived = sorted(row["perceived"] for row in rows)
    reference = make_scorer(ScoreSettings()).reference
    with opened(report, DESKTOP) as page:

        def cells(table, title):
            row = page.get_by_role("region", name=table).locator("tr", has_text=title)
            return row.locator("td").all_inner_texts()

        expected = [counts[round(share * 43)] for share in (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)]
        assert cells("Percentiles", "distinct regions") == list(map(str, expected))
        assert cells("Percentiles", "clutter")[-1] == f"{max(r['clutter'] for r in rows):.3f}"

        assert cells("Percentiles", "busier than")[-1] == reference.percent(perceived[-1])
        assert page.locator(".headline dd").all_inner_texts()[2:4] == [
            f"{perceived[22]:.3f}",
            reference.percent(perceived[22]),
        ]

        gallery = page.locator(".gallery").first
        assert gallery.locator("b").all_inner_texts() == [f"{value:.3f}" for value in perceived]
        meanings = gallery.locator(".meaning").all_inner_texts()
        assert meanings == list(map(reference.meaning, perceived))
        assert sorted(gallery.locator(".name").all_inner_texts()) == sorted(
            r["image"] for r in rows
        )
        by_clutter = list(map(float, page.locator("#gallery-clutter b").all_inner_texts()))
        assert by_clutter == sorted(by_clutter)
        assert len(by_clutter) == 11
        pearson = np.corrcoef([[row["clutter"], row["perceived"]] for row in rows], rowvar=0)
        section = page.locator("section:has(#metric-clutter)")
        assert section.get_by_text(f"perceived is {pearson[0, 1]:.2f}").is_visible()

        cats = [row for row in rows if row["image"].startswith("cats")]
        median = sorted(row["perceived"] for row in cats)[10]
        clutter = f"{np.median([row['clutter'] for row in cats]):.3f}"
        regions = f"{np.median([row['distinct_regions'] for row in cats]):g}"
        assert cells("Folders", "cats") == [f"{median:.3f}", "", "23", "1", regions, clutter]
        assert page.locator("summary").all_inner_texts()[:-1] == ["1 empty", "1 not an image"]
        assert page.get_by_text("<script>alert(1)").is_visible()
        assert page.get_by_text("--max-side").is_visible()
        loaded = page.evaluate("[...document.images].map(i => i.naturalWidth > 0)")
        assert loaded == [True] * (3 + 44 * 3 + 11 * 2 + 11)  # Histograms, and three galleries.
        assert page.locator("script").count() == 0


def test_on_a_phone_the_page_fits_and_the_keyboard_hides_a_view(report):
    with opened(report, PHONE) as page:
        views = page.locator(".tile").first.locator("img")

        def shown():
            return [view.is_visible() for view in views.all()]

        def press(*keys):
            for key in keys:
                page.keyboard.press(key)

        assert shown() == [True, True, True]
        press("Tab", "Tab", "Enter", "Tab", "Space")  # By the link to the gallery.
        assert shown() == [False, True, True]
        press("Space", "Tab", "Tab", "Space")
        assert shown() == [True, True, False]
        assert page.locator("#gallery-distinct_regions img.distinct_regions").first.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


def check_pictures_of_archives(html):
    found = re.findall(r'class="image" src="[^,]*,([^"]*)" alt="([^"]*)"', html)
    assert len(found) == len(ARCHIVES)
    for content, name in found:
        original = Image.open(io.BytesIO(png(1 + list(ARCHIVES).index(name.partition("/")[0]))))
        shown = Image.open(io.BytesIO(base64.b64decode(content))).resize(original.size)
        assert np.abs(np.asarray(shown, float) - np.asarray(original)).mean() < 5


def test_pictures_come_out_of_archives_and_a_changed_or_lost_one_is_marked(tmp_path, capsys):
    photos = write_files(tmp_path / "photos", ARCHIVES)
    folder = scored_run(tmp_path / "run", photos, only="perceived")
    write_files(photos, ARCHIVES)  # Newer, but the same.
    check_pictures_of_archives(html := html_of(folder))
    assert "Changed" not in html

    write_files(photos, {"plain.png": encoded(np.zeros((9, 9, 3), np.uint8)), "z.zip": b"PK"})
    html = html_of(folder)
    assert (html.count("Changed since scoring"), html.count("Gone or unreadable")) == (1, 1)
    shutil.rmtree(photos)
    assert html_of(folder).count("Gone or unreadable") == 5
    assert "Gone or unreadable: 5 of the gallery's 5 images" in capsys.readouterr().err


def test_pictures_come_from_s3_and_the_page_is_made_even_when_it_is_down(
    bucket, tmp_path, monkeypatch
):
    photos = bucket.put_folder("photos", write_files(tmp_path / "photos", ARCHIVES))
    folder = scored_run(tmp_path / "run", photos, only="distinct_regions")
    vcray.report(bucket.put_folder("run", folder))
    check_pictures_of_archives(bucket.get("run/_report.html").decode())

    def fail(*_, **__):
        raise StorageError("S3 did not answer")

    monkeypatch.setattr(s3, "request", fail)
    assert html_of(folder).count("Its store does not answer") == 5


def test_reading_a_long_gzipped_tar_stops_when_the_time_is_up(tmp_path, monkeypatch):
    filler = np.random.default_rng(0).bytes(20_000_000)
    write_files(tmp_path, {"a.tgz": tarred({"x.bin": filler, "a.png": png()}, "w:gz")})
    folder = scored_run(tmp_path / "run", tmp_path / "a.tgz")
    ticks = itertools.count()  # A second at each read, of which the whole tar takes hundreds.
    monkeypatch.setattr(pictures, "monotonic", lambda: next(ticks))
    assert "Too slow to read" in html_of(folder)
    assert next(ticks) < pictures.SECONDS + 10


def test_a_busy_machine_gives_up_only_what_has_to_be_read_through(tmp_path, monkeypatch):
    files = {name: content for name, content in ARCHIVES.items() if name != "t.tar"}
    folder = scored_run(tmp_path / "run", write_files(tmp_path / "photos", files), only="perceived")
    monkeypatch.setattr(pictures, "monotonic", itertools.count(step=3600).__next__)
    html = html_of(folder)
    assert sorted(re.findall(r'class="image" src="[^"]*" alt="([^"]*)"', html)) == [
        "plain.png",
        "z.zip/in/a.png",
    ]
    assert html.count("Too slow to read") == 2


def test_pictures_of_noise_shrink_to_keep_the_budget(tmp_path, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
    folder = scored_run(tmp_path / "run", write_files(tmp_path / "in", {"a.png": encoded(noise)}))
    monkeypatch.setattr(pictures, "BYTES", 40_000)
    files = re.findall(r'image/jpeg;base64,([^"]*)', html_of(folder))
    assert 15_000 < sum(len(base64.b64decode(file)) for file in files) <= 40_000


def test_a_run_in_which_every_image_failed_has_a_page(tmp_path):
    rows = [{"source": f"/{n}", "image": str(n), "error": "empty: none"} for n in range(2000)]
    html = html_of(store_scores(tmp_path, pa.Table.from_pylist(rows, SCHEMA)))
    assert "<b>2,000</b> empty" in html
    assert html.count("<li>") == 26


@pytest.mark.parametrize(
    ("paths", "names", "left_out"),
    [
        (["é/a/1", "é/ab/2", "é/3"], ["", "ab", "a"], 0),
        (["x.zip!/in/1", "y.zip!/2"], ["y.zip", "x.zip/in"], 0),
        ([f"{'ab'[n // 50]}/{n}/1" for n in range(100)], ["b", "a"], 0),
        (
            [f"{n}/1" for n in range(100)],
            list(map(str, [*range(99, 79, -1), *range(19, -1, -1)])),
            60,
        ),
    ],
)
def test_folders_are_compared_as_deep_as_gives_a_short_list(tmp_path, paths, names, left_out):
    rows = [{"source": f"s3://b/{path}", "distinct_regions": n} for n, path in enumerate(paths)]
    with ranked_scores(str(store_scores(tmp_path, pa.Table.from_pylist(rows, SCHEMA)))) as scores:
        comparison = compare_folders(scores, "distinct_regions", [])
    assert [folder.name for folder in comparison.folders] == names
    assert comparison.left_out == left_out
