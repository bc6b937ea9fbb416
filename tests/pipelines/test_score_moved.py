"""A run follows its images when they are moved, copied or touched."""

import hashlib
import os
import shutil

import pytest

import vcray
from tests.pipelines.runs import (
    expected_rows,
    first_release_run,
    mark,
    pictures,
    record,
    stored_rows,
)
from tests.support.commands import call
from tests.support.pictures import hugging_face, png, tarred, write_files, zipped
from vcray.storage.claim import Claim

pytestmark = pytest.mark.usefixtures("shared_ray")
ARCHIVES = {"z.zip": zipped, "t.tar": tarred, "p.parquet": hugging_face}


def collection():
    return pictures(3) | {name: pack(pictures(2)) for name, pack in ARCHIVES.items()}


def test_after_a_copy_to_s3_only_other_content_is_decoded(shared_ray, bucket, tmp_path):
    old, run = write_files(tmp_path / "old", collection()), tmp_path / "run"
    vcray.score(old, run)
    assert stored_rows(run)[1]["digest"] == hashlib.sha256(png(1)).hexdigest()
    new = bucket.put_folder("new", write_files(old, {"0001.png": png(9)}))
    shutil.rmtree(old)

    shared_ray.watch.clear()
    command = ["score", new, "-o", run, "--moved-from", old]
    done = call(*command)
    assert len(shared_ray.watch.pids()) == 1
    assert "(8 by an earlier run)" in done.stdout
    assert "with the same content: 6." in done.stdout
    assert stored_rows(run) == expected_rows(new)
    assert list(record(run)["inputs"]) == [new]
    assert "(9 by an earlier run)" in call(*command).stdout
    call("select", run, "--top", 9, "-o", f"{tmp_path}/picked/")
    call("report", run)
    assert "Gone" not in (run / "_report.html").read_text()


def test_a_touched_file_is_not_decoded_again(shared_ray, tmp_path):
    images, run = write_files(tmp_path / "in", collection()), tmp_path / "run"
    vcray.score(images, run)
    for path in images.iterdir():
        os.utime(path, (1, 1))
    shared_ray.watch.clear()
    assert vcray.score(images, run).summary.kept == 9
    assert not shared_ray.watch.pids()
    assert stored_rows(run) == expected_rows(images)


def test_rows_without_a_digest_match_by_name_and_size_and_the_summary_says_so(tmp_path):
    old = write_files(tmp_path / "old", collection())
    run = first_release_run(old, tmp_path / "run")
    mark(run, "regions", -1)
    new = write_files(tmp_path / "new", collection() | {"0001.png": png(9)})
    done = call("score", new, "-o", run, "--moved-from", old)
    assert "by name and size alone, as their rows have no digest: 6." in done.stdout
    rows, expected = stored_rows(run), expected_rows(new)
    assert [row["regions"] == -1 for row in rows] == [number != 1 for number in range(9)]
    assert [(r["source"], r["version"]) for r in rows] == [
        (r["source"], r["version"]) for r in expected
    ]


def test_a_move_into_a_folder_below_is_completed_after_an_interruption(tmp_path, monkeypatch):
    old, run = write_files(tmp_path / "in", pictures(3)), tmp_path / "run"
    other = write_files(tmp_path / "in2", pictures(1))
    vcray.score([f"{old}/*.png", other], run)
    old.rename(tmp_path / "between")
    old.mkdir()
    inputs = [f"{(tmp_path / 'between').rename(old / '2020')}/*.png", other]

    def write_only_old_inputs(claim, new, write=Claim.write):
        if inputs[0] in new.inputs:
            raise KeyboardInterrupt
        write(claim, new)

    with monkeypatch.context() as patch:
        patch.setattr(Claim, "write", write_only_old_inputs)
        with pytest.raises(KeyboardInterrupt):
            vcray.score(inputs, run, moved_from=f"{old}/*.png")
    assert vcray.score(inputs, run, moved_from=f"{old}/*.png").summary.kept == 4
    assert stored_rows(run) == expected_rows(*inputs)


def test_a_wrong_move_is_refused_and_changes_nothing(tmp_path):
    old = write_files(tmp_path / "old", pictures(2))
    run = first_release_run(old, tmp_path / "run")
    new, empty = shutil.copytree(old, tmp_path / "new"), write_files(tmp_path / "e", {"a.txt": b""})
    before = {path: path.read_bytes() for path in run.iterdir()}
    for inputs, moved_from, message in [
        ([new], tmp_path / "typo", "is no input of this run"),
        ([new, empty], old, "2 new inputs and 1 --moved-from"),
        ([empty], old, "has no images now"),
        ([tmp_path / "typo"], old, "Nothing is at"),
        ([old, new], old, "would move too"),
    ]:
        with pytest.raises(vcray.VcrayError, match=message):
            vcray.score(inputs, run, moved_from=moved_from)
    assert {path: path.read_bytes() for path in run.iterdir()} == before
