"""A rerun while images are away loses no score."""

import json
import os
import shutil

import pytest

import vcray
from tests.pipelines.runs import expected_rows, pictures, record, stored_rows
from tests.support.commands import call
from tests.support.pictures import png, tarred, write_files, zipped

pytestmark = pytest.mark.usefixtures("shared_ray")


def as_away(rows, part):
    return [row | {"away": part in row["source"]} for row in rows]


def test_rows_stay_while_a_disk_is_away_until_it_is_back_or_they_are_pruned(tmp_path):
    on_disk = pictures(3) | {"z.zip": zipped(pictures(2)), "bad.png": b"bad"}
    images, run = write_files(tmp_path / "in", pictures(2)), tmp_path / "run"
    disk = write_files(images / "mounted", on_disk)
    call("score", images, "-o", run)
    before = stored_rows(run)

    disk.rename(tmp_path / "elsewhere")
    for _ in range(2):
        done = call("score", images, "-o", run)
        assert "6 away. Their rows stay; --prune drops them." in done.stdout
        assert "Ray" not in done.stderr
        assert stored_rows(run) == as_away(before, "/mounted/")
        assert record(run)["counts"]["away"] == 6

    (tmp_path / "elsewhere").rename(disk)
    summary = vcray.score(images, run).summary
    assert (summary.kept, summary.away) == (7, 0)
    assert stored_rows(run) == before

    shutil.rmtree(disk)
    assert "away" not in call("score", images, "-o", run, "--prune").stdout
    assert stored_rows(run) == expected_rows(images)


def test_links_whose_disk_is_away_keep_their_scores(tmp_path):
    files = pictures(2) | {"z.zip": zipped(pictures(2)), "t.tar": tarred(pictures(2))}
    disk, run = write_files(tmp_path / "disk", files), tmp_path / "run"
    links = write_files(tmp_path / "links", {"here.png": png()})
    for name in [*files, "never.png"]:
        (links / f"link-{name}").symlink_to(disk / name)
    before = vcray.score(links, run).table.to_pylist()
    disk.rename(tmp_path / "elsewhere")
    assert vcray.score(links, run).summary.away == 6
    assert stored_rows(run) == [
        row | {"away": "link-" in row["image"] and not row["error"]} for row in before
    ]
    (tmp_path / "elsewhere").rename(disk)
    assert vcray.score(links, run).summary.kept == 7
    assert stored_rows(run) == before


def test_only_a_file_that_has_changed_has_its_score_replaced_by_an_error(tmp_path):
    images, run = write_files(tmp_path / "in", pictures(3)), tmp_path / "run"
    before = vcray.score(images, run).table.to_pylist()
    status = (unreadable := images / "0000.png").stat()
    unreadable.write_bytes(bytes(status.st_size))  # As a failing disk reads it.
    os.utime(unreadable, ns=(0, status.st_mtime_ns))
    write_files(images, {"0001.png": b"changed"})

    done = call("score", images, "-o", run, "--metric", "edge_density")
    assert "Failed now, but kept their earlier scores: 1 not an image" in done.stdout
    kept, changed, completed = stored_rows(run)
    assert kept == before[0] | {"edge_density": None}
    assert changed["error"].startswith("not an image")
    assert completed["edge_density"] > 0

    unreadable.write_bytes(png(0))
    os.utime(unreadable, ns=(0, status.st_mtime_ns))
    vcray.score(images, run)
    assert stored_rows(run) == expected_rows(images, metric="edge_density")


def test_an_image_that_comes_back_gets_the_metric_that_was_added_meanwhile(tmp_path):
    images, run = write_files(tmp_path / "in", pictures(2)), tmp_path / "run"
    vcray.score(images, run)
    (images / "0000.png").rename(tmp_path / "away.png")
    table = vcray.score(images, run, metric="edge_density").table
    assert table["edge_density"].is_null().to_pylist() == table["away"].to_pylist() == [True, False]
    (tmp_path / "away.png").rename(images / "0000.png")
    vcray.score(images, run)
    assert stored_rows(run) == expected_rows(images, metric="edge_density")


def test_a_mended_archive_does_not_leave_its_error_behind(tmp_path):
    whole = zipped(pictures(2))
    images = write_files(tmp_path / "in", {"a.png": png(), "z.zip": whole[:99]})
    assert vcray.score(images, tmp_path / "run").summary.failures == {"unreadable": 1}
    vcray.score(write_files(images, {"z.zip": whole}), tmp_path / "run")
    assert stored_rows(tmp_path / "run") == expected_rows(images)


def test_prune_gives_up_an_input_only_if_it_is_left_out_and_gone(tmp_path):
    one, other = sorted(write_files(tmp_path / "in", pictures(2)).iterdir())
    vcray.score([one, other], run := tmp_path / "run")
    with pytest.raises(vcray.VcrayError, match="which this command does not name"):
        vcray.score(one, run, prune=True)
    other.unlink()
    with pytest.raises(vcray.VcrayError, match="which this command does not name"):
        vcray.score(one, run)
    assert vcray.score(one, run, prune=True).table.to_pylist() == expected_rows(one)
    assert "add -o RUN" in call("score", one, "--prune", status=2).stderr


def test_report_and_split_keep_them_unless_replaced_and_select_passes_over_them(tmp_path):
    first, run = write_files(tmp_path / "first", pictures(30)), tmp_path / "run"
    vcray.score(first, run)
    second = write_files(tmp_path / "second", {"0000.png": png(31)})  # Another under its name.
    (first / "0000.png").unlink()
    (first / "moved").mkdir()
    (first / "0001.png").rename(first / "moved/0001.png")
    (first / "0002.png").unlink()
    rows = vcray.score([first, second], run).table.to_pylist()
    assert (len(rows), sum(row["away"] for row in rows)) == (32, 3)
    assert rows[0]["distinct_regions"] != rows[-1]["distinct_regions"]

    selection = vcray.select(run)
    assert sorted(selection.sources) == [row["source"] for row in rows if not row["away"]]
    assert "Passed over 3 that were away" in selection.summary

    call("report", run, "-o", tmp_path / "page.html")
    assert "of 30 images" in (tmp_path / "page.html").read_text()

    names = list(pictures(30))
    captions = {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "annotations": [{"id": n, "image_id": n, "caption": "A thing."} for n in range(30)],
    }
    (tmp_path / "captions.json").write_text(json.dumps(captions))
    table = vcray.split(run, tmp_path / "captions.json", tmp_path / "dataset").table
    assert table["image"].to_pylist() == names
    assert table["distinct_regions"][0].as_py() == rows[-1]["distinct_regions"]
