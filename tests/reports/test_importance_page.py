import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import vcray
from tests.support.browser import DESKTOP, PHONE, opened
from tests.support.commands import call
from tests.support.importance import scenes_of
from tests.support.importance_fixtures import MARKUP
from vcray.errors import VcrayError
from vcray.importance.clip_art.drawing import draw
from vcray.storage.record import RunRecord


@pytest.fixture(scope="module")
def report(small_study, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "page.html"
    assert str(path) in call("report", small_study, "-o", path).stdout
    return path


def rows(folder, table, **wanted):
    every = pq.read_table(folder / f"{table}.parquet").to_pylist()
    return [row for row in every if wanted.items() <= row.items()]


def rewrite(folder, table, change):
    old = pq.read_table(folder / f"{table}.parquet")
    pq.write_table(
        pa.Table.from_pylist(change(old.to_pylist()), old.schema), folder / f"{table}.parquet"
    )


def test_the_page_shows_the_runs_own_figures_and_marks(report, small_study):
    with opened(report, DESKTOP) as page:
        assert page.get_by_label("Table 1").locator("tbody tr").count() == 4
        for rule in ("strict", "paper"):
            shown = page.get_by_label(f"Every method by the {rule}").locator("td:nth-child(2)")
            assert shown.all_text_contents() == [
                "{:.1f} {:.1f} to {:.1f}".format(
                    *(100 * row[f"accuracy{e}"] for e in ("", "_low", "_high"))
                )
                for row in rows(small_study, "results", rule=rule, split="test")
            ]
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 3

        samples = rows(small_study, "samples")
        assert page.locator(".sample image").count() == len(samples) == 12
        for sample in samples:
            objects = rows(small_study, "predictions", scene=sample["scene"], split="test")
            for style, column in (("true", "strict_important"), ("predicted", "strict_predicted")):
                marked = page.locator(f"#scene-{sample['scene']} rect.{style}").all_text_contents()
                assert sorted(marked) == sorted(row["name"] for row in objects if row[column])


def test_on_a_phone_the_page_fits_and_sentences_open_by_keyboard_as_text(report):
    with opened(report, PHONE) as page:
        page.locator("summary").first.press("Enter")
        assert page.locator("details li:visible").last.inner_text() == MARKUP
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


def test_the_page_says_which_crfs_lose_and_what_the_data_set_lacked(small_study, tmp_path):
    folder = shutil.copytree(small_study, tmp_path / "run")
    accuracy = {"instance": 0.8, "crf_full_image": 0.7}

    def set_accuracy(row):
        usual = 0.9 if row["method"].startswith("crf") else 0.5
        is_set = row["rule"] == "strict"
        return row | {"accuracy": accuracy.get(row["method"], usual) if is_set else usual}

    rewrite(folder, "results", lambda old: list(map(set_accuracy, old)))
    rewrite(folder, "agreement", lambda old: [])
    rewrite(folder, "samples", lambda old: [row | {"jpeg": None} for row in old])
    assert vcray.report(folder) == str(folder / "_report.html")
    with opened(folder / "_report.html") as page:
        strict, paper = page.locator("#findings li").all_inner_texts()
        assert "1 of the 9 CRFs loses to a baseline" in strict
        assert "No CRF loses" in paper
        assert page.get_by_text("Figures 2 and 3, on agreement, are left out").is_visible()
        assert page.locator("rect.plain").count() > 12


def test_scenes_are_drawn_flipped_scaled_and_from_far_to_near():
    def art(png):
        picture = Image.new(
            "RGBA", (2, 1), {"a_0s.png": "red", "a_2s.png": "blue"}.get(png, "white")
        )
        if png == "a_2s.png":
            picture = picture.resize((142, 106))
            picture.paste((0, 0, 0, 0), (0, 0, 71, 106))  # Only the dog's right half shows.
        return picture

    scene = scenes_of([("a_2s.png", 100, 100, 0, 1), ("a_0s.png", 100, 100, 2, 0)])
    row = np.asarray(draw(scene, art))[100]
    assert np.flatnonzero((row == (0, 0, 255)).all(axis=1))[[0, -1]].tolist() == [29, 99]
    assert np.flatnonzero((row == (255, 0, 0)).all(axis=1))[[0, -1]].tolist() == [100, 142]
    assert draw(scene, lambda png: None if png == "a_0s.png" else art(png)) is None


def test_only_an_earlier_report_is_replaced(report, small_study, tmp_path):
    earlier = shutil.copy(report, tmp_path / "earlier.html")
    vcray.report(small_study, earlier)
    assert earlier.read_bytes() == report.read_bytes()
    (tmp_path / "mine.html").write_text("<p>Mine")
    with pytest.raises(VcrayError, match="is not a report"):
        vcray.report(small_study, tmp_path / "mine.html")
    assert (tmp_path / "mine.html").read_text() == "<p>Mine"


def test_a_folder_that_has_no_page_gets_one_line(tmp_path):
    def complaint():
        (line,) = call("report", tmp_path, status=1).stderr.splitlines()
        return line

    assert "is not a run's folder" in complaint()
    record = RunRecord(kind="ranking", settings={}, inputs={})
    record.write(str(tmp_path))
    assert "has not finished" in complaint()
