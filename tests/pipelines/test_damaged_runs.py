"""A damaged file is named by whatever reads it, and its run's command mends it."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vcray
from tests.pipelines.runs import pictures, record, stored_rows
from tests.support.commands import call
from tests.support.pictures import write_files
from vcray.complexity.learned.head import shipped_head
from vcray.storage.run_folder import RunFolder


@pytest.fixture(scope="module")
def original(tmp_path_factory, shared_ray):
    root = tmp_path_factory.mktemp("original")
    vcray.score(write_files(root / "in", pictures(30)), root / "run")
    lines = "".join(f"{name},Thing {name}\n" for name in pictures(30))
    (root / "captions.csv").write_text(f"image,caption\n{lines}")
    vcray.split(root / "run", root / "captions.csv", root / "dataset")
    return root


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original / "run", tmp_path / "run")


def flip(path, at, bit=1):
    content = bytearray(path.read_bytes())
    content[at] ^= bit
    path.write_bytes(content)


def flip_in_column(folder, name):
    """In the last byte of the column's values, which no other check covers."""
    (path,) = folder.glob("*.parquet")
    file = pq.ParquetFile(path)
    column = file.metadata.row_group(0).column(file.schema.names.index(name))
    flip(path, column.data_page_offset - 1)  # The dictionary comes just before.
    return path


def test_every_reader_of_a_score_run_names_the_file_with_a_flipped_bit(original, run, tmp_path):
    path = flip_in_column(run, "distinct_regions")
    for command in [
        ("query", run, "SELECT sum(distinct_regions) FROM scores"),
        ("select", run, "--top", 3),
        ("report", run),
        ("split", run, original / "captions.csv", "-o", tmp_path / "dataset"),
    ]:
        assert f"{path} is damaged" in call(*command, status=1).stderr


def test_a_data_set_with_a_flipped_bit_is_named_and_can_be_made_again(original, tmp_path):
    dataset = shutil.copytree(original / "dataset", tmp_path / "dataset")
    path = flip_in_column(dataset, "target")
    for command in [("query", dataset, "FROM captions"), ("report", dataset)]:
        assert f"{path} is damaged" in call(*command, status=1).stderr
    vcray.split(original / "run", original / "captions.csv", dataset, overwrite=True)
    assert stored_rows(dataset) == stored_rows(original / "dataset")


def test_no_flipped_bit_among_the_values_goes_unnoticed(tmp_path):
    folder, table = RunFolder(tmp_path), pa.table({"n": range(50), "name": list("abcde") * 10})
    folder.write_table("t", table)
    path = tmp_path / "t.parquet"
    whole, noticed = path.read_bytes(), 0
    end = len(whole) - 8 - pq.read_metadata(path).serialized_size
    for at in range(4, end):
        for bit in (1, 2, 64):
            path.write_bytes(whole)
            flip(path, at, bit)
            try:
                assert folder.read_table("t") == table
            except vcray.VcrayError as error:
                noticed += f"{path} is damaged" in str(error)
    assert noticed > end


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: flip_in_column(path.parent, "regions"),
        lambda path: flip(path, 5, 64),
        lambda path: path.write_bytes(path.read_bytes().replace(b"source", b"sourcd")),
        lambda path: path.write_bytes(b""),
    ],
)
def test_a_rerun_names_a_damaged_part_and_scores_its_images_again(original, run, damage):
    (path,) = run.glob("*.parquet")
    rows = pq.read_table(path)
    damage(path)
    pq.write_table(rows[:10], run / f"part-{'a' * 16}.parquet")
    done = call("score", original / "in", "-o", run)
    assert f"{path} is damaged, so its images are scored again" in done.stderr
    assert "(10 by an earlier run)" in done.stdout
    assert pq.read_table(run, page_checksum_verification=True) == rows


@pytest.mark.parametrize("content", [b"", b'{"format_version": 2, "ki', bytes(99)])
@pytest.mark.parametrize("name", ["run", "dataset"])
def test_a_damaged_record_is_named_and_does_not_block_overwrite(original, tmp_path, name, content):
    folder = shutil.copytree(original / name, tmp_path / name)
    write_files(folder, {"_run.json": content, "_notes.txt": b"mine"})
    inputs = {
        "run": ("score", original / "in"),
        "dataset": ("split", original / "run", original / "captions.csv"),
    }[name]
    refusal = call(*inputs, "-o", folder, status=1).stderr
    assert f"{folder}/_run.json is damaged" in refusal
    assert "--overwrite" in refusal
    call(*inputs, "-o", folder, "--overwrite")
    assert record(folder)["finished"]
    assert stored_rows(folder) == stored_rows(original / name)
    assert (folder / "_notes.txt").read_text() == "mine"


def test_another_programs_record_among_its_files_is_not_overwritten(original, tmp_path):
    write_files(tmp_path, {"_run.json": b"{}", "results.csv": b"mine"})
    with pytest.raises(vcray.VcrayError, match="did not write"):
        vcray.score(original / "in", tmp_path, overwrite=True)
    assert (tmp_path / "_run.json").read_text() == "{}"


def test_a_damaged_copy_of_a_head_is_replaced_only_by_the_same_head(original, run, tmp_path):
    head = tmp_path / "mine.json"
    head.write_bytes(shipped_head("clutter").model_copy(update={"bias": -9.0}).to_bytes())
    rows = vcray.score(original / "in", run, head=head).table
    (run / "_head-clutter.json").write_bytes(b"")
    with pytest.raises(vcray.VcrayError, match=r"_head-clutter\.json is lost or damaged"):
        vcray.score(original / "in", run)
    assert vcray.score(original / "in", run, head=head).table == rows
    assert vcray.score(original / "in", run).table == rows
