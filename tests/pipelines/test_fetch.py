import io
import random
import resource
import zipfile
from pathlib import Path

import pytest

import vcray
from tests.support.commands import call, json_rows, run, started, wait_for
from tests.support.mirror import Mirror
from vcray.datasets import download
from vcray.storage.drafts import PIECE

TRAIN = "zips/train2017.zip"


def a_zip(size, seed=0):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("content", random.Random(seed).randbytes(size))
    return buffer.getvalue()


LARGE = a_zip(3 * PIECE + 12345)


@pytest.fixture
def mirror():
    small = {"zips/val2017.zip": a_zip(99), "annotations/annotations_trainval2017.zip": a_zip(9)}
    with Mirror({TRAIN: LARGE, **small}) as mirror:
        yield mirror


class Folder:
    def __init__(self, path):
        self.uri = str(path)

    def contents(self):
        return {path.name: path.read_bytes() for path in Path(self.uri).glob("*")}

    def unfinished_bytes(self):
        return sum(path.stat().st_size for path in Path(self.uri).glob("_*"))


class Prefix:
    def __init__(self, bucket):
        self.bucket, self.uri = bucket, f"{bucket.uri}/coco"

    def contents(self):
        return {key.removeprefix("coco/"): self.bucket.get(key) for key in self.bucket.keys("coco")}

    def unfinished_bytes(self):
        return self.bucket.unfinished_bytes()


@pytest.fixture(params=["folder", "bucket"])
def place(request, tmp_path):
    if request.param == "folder":
        return Folder(tmp_path / "coco")
    return Prefix(request.getfixturevalue("bucket"))


def fetch_train(mirror, place, **options):
    return vcray.fetch_coco(place.uri, parts=["train"], mirror=mirror.url, **options)[0]


def kill_after_two_pieces(mirror, place):
    mirror.stall_at = 2 * PIECE + 1000
    with started("fetch-coco", "-o", place.uri, "--mirror", mirror.url, "--part", "train"):
        wait_for(lambda: place.unfinished_bytes() == 2 * PIECE)
    mirror.stall_at = None
    mirror.starts.clear()
    assert "train2017.zip" not in place.contents()


def test_the_three_zips_are_copied_once(mirror, place):
    command = ("fetch-coco", "-o", place.uri, "--mirror", mirror.url)
    assert f"{place.uri}/train2017.zip: 25 MB, copied" in call(*command).stdout
    assert place.contents() == {Path(path).name: zip_ for path, zip_ in mirror.files.items()}
    assert [row["copied"] for row in json_rows(*command)] == [0, 0, 0]
    assert mirror.starts == [0, 0, 0]


def test_a_killed_copy_goes_on_where_it_stopped(mirror, place):
    kill_after_two_pieces(mirror, place)
    assert fetch_train(mirror, place).copied == len(LARGE) - 2 * PIECE
    assert mirror.starts == [2 * PIECE]
    assert place.contents() == {"train2017.zip": LARGE}
    assert place.unfinished_bytes() == 0


def test_pieces_of_an_older_zip_are_dropped(mirror, place):
    kill_after_two_pieces(mirror, place)
    mirror.files[TRAIN] = a_zip(3 * PIECE + 12345, seed=1)
    fetch_train(mirror, place)
    assert place.contents() == {"train2017.zip": mirror.files[TRAIN]}
    assert place.unfinished_bytes() == 0


def test_an_upload_that_the_bucket_dropped_is_begun_again(mirror, bucket):
    kill_after_two_pieces(mirror, place := Prefix(bucket))
    bucket.client.abort_multipart_upload(**bucket.uploads()[0])
    assert fetch_train(mirror, place).copied == len(LARGE)
    assert place.contents() == {"train2017.zip": LARGE}


def test_a_server_without_ranges_still_gives_the_whole_zip(mirror, tmp_path):
    mirror.has_ranges = False
    kill_after_two_pieces(mirror, place := Folder(tmp_path))
    fetch_train(mirror, place)
    assert place.contents() == {"train2017.zip": LARGE}


def test_two_copies_into_one_folder_leave_the_whole_zip(mirror, tmp_path):
    mirror.stall_at, place = PIECE + 1000, Folder(tmp_path)
    with started("fetch-coco", "-o", place.uri, "--mirror", mirror.url, "--part", "train") as slow:
        wait_for(lambda: place.unfinished_bytes() == PIECE)
        mirror.stall_at = None
        fetch_train(mirror, place)
        mirror.released.set()
        assert slow.wait() == 0
    assert place.contents() == {"train2017.zip": LARGE}


def test_broken_connections_and_a_busy_server_are_outlasted(mirror, tmp_path):
    mirror.cut_after, mirror.statuses = PIECE + 7, [503]
    fetch_train(mirror, place := Folder(tmp_path))
    assert mirror.starts == [0, PIECE, 2 * PIECE, 3 * PIECE]
    assert place.contents() == {"train2017.zip": LARGE}


def test_a_server_that_stays_down_is_given_up(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_PAUSES", [0, 0])
    mirror.statuses = [503] * 3
    with pytest.raises(vcray.VcrayError, match=r"Cannot read .*train2017.zip: Service Unavailable"):
        fetch_train(mirror, Folder(tmp_path))


def test_a_zip_that_changes_midway_is_not_joined(mirror, tmp_path):
    mirror.cut_after = PIECE + 7
    mirror.after_get = lambda: mirror.files.update({TRAIN: a_zip(3 * PIECE + 12345, seed=1)})
    with pytest.raises(vcray.VcrayError, match="changed during the copy"):
        fetch_train(mirror, place := Folder(tmp_path))
    assert "train2017.zip" not in place.contents()


def test_a_full_disk_keeps_what_was_copied(mirror, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (PIECE + 99, PIECE + 99))

    command = ("fetch-coco", "-o", tmp_path, "--mirror", mirror.url, "--part", "train")
    assert "Cannot write" in run(*command, status=1, preexec_fn=limit).stderr
    assert fetch_train(mirror, place := Folder(tmp_path)).copied == len(LARGE) - PIECE
    assert place.contents() == {"train2017.zip": LARGE}


def test_another_file_of_that_name_is_replaced_only_when_asked(mirror, tmp_path):
    (tmp_path / "train2017.zip").write_bytes(b"mine")
    with pytest.raises(vcray.VcrayError, match=r"has 4 bytes(.|\n)*--overwrite"):
        vcray.fetch_coco(tmp_path, mirror=mirror.url)
    assert Folder(tmp_path).contents() == {"train2017.zip": b"mine"}
    fetch_train(mirror, place := Folder(tmp_path), overwrite=True)
    assert place.contents() == {"train2017.zip": LARGE}


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "404"), (b"<html>Log in</html>", "not a zip"), (b"", "empty")]
)
def test_what_is_no_zip_is_not_kept(mirror, tmp_path, content, cause):
    mirror.files[TRAIN] = content
    with pytest.raises(vcray.VcrayError, match=cause):
        fetch_train(mirror, place := Folder(tmp_path))
    assert "train2017.zip" not in place.contents()


def test_a_bucket_that_may_not_be_written_is_named(mirror, bucket, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "reader")
    with pytest.raises(vcray.VcrayError, match="denied access"):
        fetch_train(mirror, Prefix(bucket))
    assert mirror.starts == []


def test_a_password_in_the_mirror_is_refused_and_not_shown(mirror, tmp_path):
    address = mirror.url.replace("//", "//me:hunter2@")
    done = call("fetch-coco", "-o", tmp_path, "--mirror", address, status=2)
    assert "no password" in done.stderr
    assert "hunter2" not in done.stderr
