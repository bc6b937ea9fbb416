"""Lists, patterns and web addresses, from `score -o` through a move to `select`."""

import csv

import pyarrow as pa
import pytest

import vcray
from tests.pipelines.runs import expected_rows, stored_rows, without_ray
from tests.support.pictures import parquet, png, tarred, write_files, zipped
from tests.support.web import WebServer

STRUCT = pa.struct({"bytes": pa.binary(), "path": pa.string()})
IMAGES = {f"photos/{n}.png": png(n) for n in range(3)}
SHARDS = {f"00{n}.tar": tarred({f"{n}.png": png(n)}) for n in range(3)}


@pytest.fixture(autouse=True)
def _in_this_process():
    with without_ray():
        yield


def score(inputs, run, **options):
    return vcray.score(inputs, run, only="luminance", **options).summary


def lines(paths):
    return "".join(f"{path}\n" for path in paths).encode()


def table_of(paths):
    return parquet({"image": pa.array([{"path": path} for path in paths], STRUCT)})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("l.txt", "l.txt"),
        ("t.parquet", "t.parquet"),
        ("lists/up.txt", "lists/up.txt"),
        ("shards/{000..002}.tar", "shards/{000..002}.tar"),
        ("shards/{000..002}.tar", "shards"),
        ("shards/*.tar", "shards"),
        ("shards", "shards/*.tar"),
    ],
)
def test_rows_follow_a_list_or_a_pattern_that_has_moved(tmp_path, before, after):
    files = {"l.txt": lines(IMAGES), "t.parquet": table_of(IMAGES)}
    files["lists/up.txt"] = lines(f"../{path}" for path in IMAGES)
    old, run = write_files(tmp_path / "old", IMAGES | files), tmp_path / "run"
    write_files(old / "shards", SHARDS)
    score(old / before, run)
    new = old.rename(tmp_path / "new")
    assert score(new / after, run, moved_from=old / before).kept == 3
    assert stored_rows(run) == expected_rows(new / after, only="luminance")


def test_rows_stay_if_only_their_list_has_moved(tmp_path):
    old, run = write_files(tmp_path / "old", IMAGES), tmp_path / "run"
    for folder in old, tmp_path / "new":
        write_files(folder, {"l.txt": lines(old / path for path in IMAGES)})
    score(old / "l.txt", run)
    assert score(tmp_path / "new/l.txt", run, moved_from=old / "l.txt").kept == 3
    assert stored_rows(run) == expected_rows(tmp_path / "new/l.txt", only="luminance")


def test_a_pattern_that_matches_a_table_and_its_images_gives_each_once(tmp_path):
    write_files(tmp_path, IMAGES | {"t.parquet": table_of(IMAGES)})
    assert len(expected_rows(tmp_path / "*", only="luminance")) == 3


@pytest.mark.parametrize("scored", ["", "t.parquet"])
def test_listed_images_behind_a_link_keep_their_names(tmp_path, scored):
    folder, run = write_files(tmp_path / "in", {"t.parquet": table_of(IMAGES)}), tmp_path / "run"
    (folder / "photos").symlink_to(write_files(tmp_path / "disk", IMAGES) / "photos")
    score(folder / scored, run)
    assert [row["image"] for row in stored_rows(run)] == list(IMAGES)
    vcray.select(run, tmp_path / "kept", top=2, keep_format=True)
    assert len(expected_rows(tmp_path / "kept/t.parquet", only="luminance")) == 2


def test_a_list_of_absolute_paths_is_cut_too(tmp_path):
    folder, run = write_files(tmp_path / "in", IMAGES), tmp_path / "run"
    rows = (f"{folder / path},{n}" for n, path in enumerate(IMAGES))
    score(write_files(folder, {"l.csv": lines(["path,label", *rows])}) / "l.csv", run)
    vcray.select(run, tmp_path / "kept", where="image LIKE '%1.png'", keep_format=True)
    (row,) = csv.DictReader((tmp_path / "kept/l.csv").read_text().splitlines())
    assert (row["path"], row["label"]) == (str(folder / "photos/1.png"), "1")


def test_entries_of_a_list_that_name_no_image_are_told(tmp_path, capsys):
    write_files(tmp_path, IMAGES | {"l.txt": lines([*IMAGES, "", "photos/3", "photos/4.png 7"])})
    assert len(expected_rows(tmp_path / "l.txt", only="luminance")) == 3
    assert "do not end as an image's name does: 2, such as 'photos/3'" in capsys.readouterr().err


@pytest.mark.parametrize("scored", ["{000..002}.tar", "l.txt"])
def test_a_server_may_answer_403_for_what_it_lacks_as_a_bucket_does(tmp_path, scored):
    with WebServer(IMAGES | SHARDS | {"l.txt": lines(IMAGES)}) as server:
        server.status_if_missing = 403
        score(f"{server.url}/{scored}", run := tmp_path / "run")
        vcray.select(run, tmp_path / "copies")
        vcray.select(run, tmp_path / "kept", keep_format=True)
    for output in "copies", "kept":
        assert len(expected_rows(tmp_path / output, only="luminance")) == 3


def test_the_password_of_a_list_on_the_web_serves_its_images_too(tmp_path):
    with WebServer(IMAGES | {"l.txt": lines(IMAGES)}) as server:
        server.require_password("me", "secret")
        address = f"{server.url.replace('://', '://me:secret@')}/l.txt"
        assert score(address, tmp_path / "run").scored == 3
    assert "secret" not in str(stored_rows(tmp_path / "run"))


def test_a_table_with_both_bytes_and_paths_says_which_rows_it_leaves(tmp_path, capsys):
    cells = [{"path": "photos/0.png"}, {"bytes": png(5), "path": "own.png"}]
    table = parquet({"image": pa.array(cells, STRUCT), "label": [0, 1]})
    score(write_files(tmp_path / "in", IMAGES | {"t.parquet": table}) / "t.parquet", tmp_path / "r")
    vcray.select(tmp_path / "r", tmp_path / "kept", keep_format=True)
    assert len(expected_rows(tmp_path / "kept", only="luminance")) == 2
    assert "t.parquet that hold only a path" in capsys.readouterr().err


@pytest.mark.parametrize("above", ["Our photos", "sep=;", "Made by;a tool;in 2020"])
def test_a_list_is_cut_from_the_header_by_which_it_was_scored(tmp_path, above):
    rows = [above, "label;File Name", *(f"{n};{path}" for n, path in enumerate(IMAGES))]
    score(write_files(tmp_path / "in", IMAGES | {"l.csv": lines(rows)}) / "l.csv", tmp_path / "run")
    vcray.select(tmp_path / "run", tmp_path / "kept", top=2, keep_format=True)
    assert len(expected_rows(tmp_path / "kept/l.csv", only="luminance")) == 2


def test_the_same_picks_do_not_go_on_in_a_folder_that_has_another_layout(tmp_path):
    shards, run = write_files(tmp_path / "in", SHARDS), tmp_path / "run"
    score(shards, run)
    vcray.select(run, tmp_path / "kept", where="image LIKE '00%'", keep_format=True)
    score([shards, write_files(tmp_path / "more", IMAGES)], run)
    with pytest.raises(vcray.VcrayError, match="holds another selection"):
        vcray.select(run, tmp_path / "kept", where="image LIKE '00%'", keep_format=True)


def test_tables_and_archives_without_images_are_not_left_out_in_silence(tmp_path, capsys):
    files = {"000.parquet": parquet({"key": ["0"]}), "labels.parquet": parquet({"label": [1]})}
    folder = write_files(tmp_path / "in", SHARDS | files | {"masks.zip": zipped({"0.npy": b""})})
    score(folder, folder / "run")
    vcray.select(folder / "run", tmp_path / "kept", top=1, keep_format=True)
    assert f"no image in {folder}: labels.parquet and 1 more.\n" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "mode"), [("all.tar", "w"), ("all.tgz", "w:gz")])
def test_tars_in_a_tar_outlive_a_lost_worker_and_a_copy(tmp_path, name, mode):
    files = {name: tarred(SHARDS | {"bad.tar": b"?", "z.png": png(9)}, mode)}
    old, new = (write_files(tmp_path / place, files) / name for place in ("old", "new"))
    losses = iter([True])
    with without_ray(lambda _: next(losses, False)):
        score(old, run := tmp_path / "run")
    assert stored_rows(run) == expected_rows(old, only="luminance")
    assert score(new, run, moved_from=old).kept == 4
    assert stored_rows(run) == expected_rows(new, only="luminance")
    vcray.select(run, tmp_path / "kept", keep_format=True)
    assert len(expected_rows(tmp_path / "kept", only="luminance")) == 4


def test_a_table_of_paths_is_followed_whatever_other_tables_come_first(tmp_path):
    tables = {
        "a.parquet": parquet({"url": ["https://127.0.0.1/a.png"]}),
        "b.parquet": parquet({"image": [png(5)]}),
        "c.parquet": table_of(f"../{path}" for path in IMAGES),
    }
    folder = write_files(write_files(tmp_path, IMAGES) / "in", tables)
    assert len(expected_rows(folder, only="luminance")) == 4
