import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

import vcray
from tests.support.commands import VCRAY, call, json_rows, run
from tests.support.pictures import png, write_files


def imported_by(*arguments):
    log = run(*arguments, command=[sys.executable, "-X", "importtime"]).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_nothing_heavy_is_loaded_before_it_is_needed(tmp_path):
    heavy = {"ray", "torch", "pyarrow", "numba"}
    assert not heavy & imported_by("-c", "import vcray")
    assert not heavy & imported_by("-m", "vcray", "--help")
    folder = write_files(tmp_path, {"a.png": png()})
    assert heavy & imported_by("-m", "vcray", "score", folder) == {"numba"}


def test_results_go_to_standard_output_and_the_summary_to_standard_error(tmp_path):
    files = {"a.png": png(), "b.jpg": b"", "c.jpg": b"<html>", "d.jpg": b"", "labels.csv": b"?"}
    done = run("score", write_files(tmp_path, files))
    scores = vcray.score_image(png())
    header, first, second, *_ = done.stdout.splitlines()
    assert (
        " ".join(header.split())
        == "perceived busier than distinct_regions regions complexity image"
    )
    assert first.split()[0] == f"{scores.perceived:.3f}"
    assert first.split()[4:6] == [str(scores.distinct_regions), str(scores.regions)]
    assert second.endswith("b.jpg  (empty: the file has no bytes)")
    assert "Scored 1 of 4 images" in done.stderr
    assert "Failed: 2 empty, 1 not an image\nPassed over: 1 .csv" in done.stderr
    assert f"regions{f' {scores.regions}' * 7}" in " ".join(done.stderr.split())


def test_a_name_stays_text(tmp_path):
    name = "[red]\x1b[2J\n<b>.png"
    write_files(tmp_path, {name: png()})
    assert call("score", tmp_path).stdout.endswith("  [red]\\x1b[2J\\n<b>.png\n")
    assert [row["image"] for row in json_rows("score", tmp_path)] == [name]


def test_a_terminal_shows_a_bar_and_every_row(tmp_path):
    write_files(tmp_path, {f"[b]{number}.png": png(number) for number in range(30)})
    ours, theirs = pty.openpty()
    terminal = {**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen([*VCRAY, "score", tmp_path], stdout=theirs, stderr=theirs, env=terminal):
        os.close(theirs)
        screen = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    for expected in ("━", "30 of 30 images", "a second", "left", "[b]0.png", "[b]29.png"):
        assert expected in screen.decode()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "IMAGES"),
        (["a.png", "--colour"], 2, "--colour"),
        (["a.png", "--spatial-radius", "0"], 2, "--spatial-radius"),
        (["a.png", "--max-side", "big"], 2, "--max-side"),
        (["a.png", "--workers", "0"], 2, "--workers"),
        (["a.png", "--overwrite"], 2, "-o RUN"),
        (["file:///a.png"], 2, "neither a local path nor an address"),
        (["missing"], 1, "Nothing is at"),
        (["empty.png"], 1, "No image could be scored"),
        (["a.png", "--segmenter", "pymeanshift", "-o", "run"], 1, "make reference"),
        (["a.png", "-o", "a.png"], 1, "is a file"),
        (["a.png", "-o", "a.png/run"], 1, "Cannot write"),
    ],
)
def test_an_expected_error_is_a_line_or_two(tmp_path, arguments, status, message):
    write_files(tmp_path, {"a.png": png(), "empty.png": b""})
    errors = call("score", *arguments, status=status, cwd=tmp_path).stderr
    assert message in errors
    assert len(errors.splitlines()) <= 2
    assert not (tmp_path / "run").exists()


def test_the_demo_scores_real_photographs_on_ray(shared_ray, tmp_path):
    done = call("demo", cwd=tmp_path)
    assert "astronaut.png" in done.stdout
    assert done.stdout.count("% of photographs") == 10
    assert "4 images are grey" in done.stdout
    assert "The table is in vcray-demo" in done.stdout
    assert "Using Ray" in done.stderr
    rows = json_rows("demo", cwd=tmp_path)
    assert len(rows) == 10
    assert rows == sorted(rows, key=lambda row: -row["perceived"])
    counts = sorted(row["distinct_regions"] for row in rows)
    assert counts[-1] > 5 * counts[0] > 0
