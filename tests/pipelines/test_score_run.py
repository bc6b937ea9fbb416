"""Whole runs and reruns, on real Ray."""

import shutil

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

import vcray
from tests.pipelines.runs import (
    Watch,
    expected_rows,
    pictures,
    record,
    stored_rows,
)
from tests.support.cluster import needs_namespaces
from tests.support.commands import VCRAY, call, json_rows, run
from tests.support.pictures import (
    encoded,
    hugging_face,
    photograph,
    png,
    tarred,
    write_files,
    zipped,
)
from tests.support.s3 import SECRET
from vcray.complexity.settings import ScoreSettings
from vcray.storage.record import RunRecord


@pytest.fixture(scope="module")
def original(shared_ray, tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    write_files(root / "a", pictures(12) | {"broken.jpg": b"broken"})
    write_files(root / "b", pictures(2))
    call("score", root / "a", root / "b", "-o", root / "run")
    return root


@pytest.fixture
def finished(original, tmp_path):
    """Two inputs, which must stay as they are, and a copy of their finished run."""
    return [original / "a", original / "b"], shutil.copytree(original / "run", tmp_path / "run")


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_coco_is_scored_into_a_table_that_other_tools_read(shared_ray, data, tmp_path):
    done = call("score", data / "coco-mini", "-o", tmp_path)
    rows = stored_rows(tmp_path)
    assert rows == expected_rows(data / "coco-mini")
    assert len(rows) == len(pd.read_parquet(tmp_path)) == 200
    assert all(row["image"].endswith(f"2017/{row['image_id']:012}.jpg") for row in rows)
    total = duckdb.sql(f"select sum(regions) from '{tmp_path}/*.parquet'").fetchall()[0][0]
    assert total == sum(row["regions"] for row in rows)
    assert len(list(tmp_path.glob("[!_]*"))) == 1
    assert record(tmp_path)["finished"]
    assert record(tmp_path)["counts"]["scored"] == 200
    assert done.stdout.startswith("Scored 200 of 200 images")


def test_every_kind_of_input_goes_into_one_run_on_s3(shared_ray, bucket, tmp_path):
    grey = encoded(photograph(1, 50, 70)[..., 0], "JPEG")
    files = pictures(9) | {"grey.jpeg": grey, "png.jpg": png(), "empty.png": b""}
    archives = {
        "a.zip": zipped(files),
        "b.tar": tarred(files),
        "c.tgz": tarred(files, "w:gz"),
        "d.parquet": hugging_face(files, rows_per_group=100),
    }
    local = write_files(tmp_path, files | archives)
    inputs = [local, bucket.put_folder("in", local)]
    command = ["score", *inputs, "-o", f"{bucket.uri}/run"]
    rows = json_rows(*command)
    assert rows == expected_rows(*inputs) == stored_rows(f"{bucket.uri}/run")
    assert (len(rows), sum(row["error"] is None for row in rows)) == (120, 110)
    assert SECRET.encode() not in bucket.get("run/_run.json")
    assert "Starting Ray" not in call(*command).stderr
    assert rows == stored_rows(f"{bucket.uri}/run")


def test_a_rerun_scores_only_the_new_changed_and_failed(shared_ray, tmp_path):
    members = pictures(3)
    files = pictures(10) | {"mended.png": b"", "bad.png": b"bad", "z.zip": zipped(members)}
    images, output = write_files(tmp_path / "in", files), tmp_path / "in" / "run"
    call("score", images, "-o", output)
    changes = {"new.png": png(30), "0001.png": png(31), "mended.png": png(32)}
    write_files(images, changes | {"z.zip": zipped({"first.png": png(33)} | members)})
    (images / "0002.png").unlink()
    more = write_files(tmp_path / "more", pictures(1))

    shared_ray.watch.clear()
    call("score", tmp_path / "mo*", images, "-o", output, "--prune")
    assert len(shared_ray.watch.pids()) == len(changes) + len(["first.png", "bad.png", more])
    assert stored_rows(output) == expected_rows(tmp_path / "mo*", images)


def test_a_finished_run_returns_without_ray_and_tries_its_failures_again(finished, tmp_path):
    inputs, output = finished
    before, watch = stored_rows(output), Watch(tmp_path)
    done = run("score", *inputs, "-o", output, env=watch.env)
    assert "Ray" not in done.stderr
    assert "Scored 14 of 15 images (14 by an earlier run)" in done.stdout
    assert len(watch.pids()) == 1
    assert stored_rows(output) == before


def test_a_wider_input_renames_the_images_as_a_fresh_run_would(finished, original):
    inputs, output = finished
    wider = [f"{original}/[ab]", *inputs]
    assert vcray.score(wider, output).summary.kept == 14
    assert stored_rows(output) == expected_rows(*wider)
    assert stored_rows(output)[0]["image"] == "a/0000.png"


@pytest.mark.parametrize("merged_file_arrived", [False, True])
def test_an_interrupted_merge_is_repaired(finished, merged_file_arrived):
    inputs, output = finished
    (merged,) = output.glob("*.parquet")
    table = pq.read_table(merged)
    pq.write_table(table[:9], output / f"part-{'a' * 16}.parquet")
    pq.write_table(table[6:], output / f"part-{'b' * 16}.parquet")
    (output / f"_writing-{'c' * 32}").write_bytes(merged.read_bytes()[:100])
    RunRecord(**record(output) | {"finished": False}).write(str(output))
    if not merged_file_arrived:
        merged.unlink()
    assert vcray.score(inputs, output).summary.kept == 14
    assert stored_rows(output) == table.to_pylist()
    assert sorted(path.name for path in output.iterdir()) == [
        "_head-perceived.json",
        "_run.json",
        merged.name,
    ]
    assert record(output)["finished"]


def test_a_different_run_is_refused_with_the_difference_named(finished):
    inputs, output = finished
    before = snapshot(output)
    with pytest.raises(vcray.VcrayError, match="--min-density was 300, and is now 50"):
        vcray.score(inputs, output, min_density=50)
    with pytest.raises(vcray.VcrayError, match=f"{inputs[1]}, which this command does not"):
        vcray.score(inputs[0], output)
    with pytest.raises(vcray.VcrayError, match="Nothing is at"):
        vcray.score(output / "typo", output, overwrite=True)
    assert snapshot(output) == before


def test_an_input_that_is_now_empty_is_refused(tmp_path):
    full, emptied = write_files(tmp_path / "a", pictures(1)), tmp_path / "b"
    emptied.mkdir()
    inputs = {str(full): 1, str(emptied): 5}
    RunRecord(kind="score", settings=dict(ScoreSettings()), inputs=inputs).write(
        str(tmp_path / "r")
    )
    with pytest.raises(vcray.VcrayError, match=f"{emptied} has no images now"):
        vcray.score(inputs, tmp_path / "r")


def test_an_archive_that_has_broken_since_keeps_its_rows(shared_ray, tmp_path):
    files = {"z.zip": zipped(pictures(3)), "short.tar": tarred(pictures(3))[:40_000]}
    images, output = write_files(tmp_path / "in", files), tmp_path / "run"
    for _ in range(2):  # One that was always broken is no obstacle.
        call("score", images, "-o", output)
    before = snapshot(output)
    write_files(images, {"z.zip": files["z.zip"][:1000]})
    with pytest.raises(vcray.VcrayError, match=r"z\.zip was scored, but this zip file cannot"):
        vcray.score(images, output)
    assert snapshot(output) == before


def test_overwrite_starts_afresh_and_removes_only_what_vcray_wrote(finished):
    inputs, output = finished
    (output / "_notes.txt").write_text("mine")
    call("score", inputs[1], "-o", output, "--min-density", 50, "--overwrite")
    assert stored_rows(output) == expected_rows(inputs[1], min_density=50)
    assert (output / "_notes.txt").read_text() == "mine"


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_folder_with_other_files_is_refused(finished, tmp_path, overwrite):
    inputs, output = finished
    lookalike = f"part-{'0' * 16}.parquet"
    for folder, name in [
        (output, "mine.parquet"),
        (tmp_path / "a", "x.txt"),
        (tmp_path / "b", lookalike),
    ]:
        before = snapshot(write_files(folder, {name: b"mine"}))
        with pytest.raises(vcray.VcrayError, match=f"did not write, such as {name}"):
            vcray.score(inputs, folder, overwrite=overwrite)
        assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("content", "message"), [(b'{"format_version": 99}', "newer vcray"), (b"{", "is damaged")]
)
def test_a_record_that_cannot_be_read_is_left_alone(finished, content, message):
    inputs, output = finished
    before = snapshot(write_files(output, {"_run.json": content}))
    with pytest.raises(vcray.VcrayError, match=message):
        vcray.score(inputs, output)
    assert snapshot(output) == before


@needs_namespaces
def test_a_full_disk_is_named_and_finished_work_is_kept(finished, tmp_path):
    inputs, output = finished
    more, disk = write_files(tmp_path / "more", pictures(1)), tmp_path / "disk"
    disk.mkdir()
    script = (
        "mount -t tmpfs -o size=64k x disk && cp run/* disk && cat /dev/zero > disk/_filler 2>&-;"
        '"$@"; status=$?; rm disk/_filler; cp -r disk after; exit $status'
    )
    command = ["unshare", "--mount", "sh", "-c", script, "sh", *VCRAY]
    done = run("score", *inputs, more, "-o", disk, command=command, cwd=tmp_path, status=1)
    assert done.stderr == f"vcray: Cannot write to {disk}: No space left on device.\n"
    assert snapshot(tmp_path / "after") == snapshot(output)
