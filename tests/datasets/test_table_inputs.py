"""Images in and behind tables and lists, and tars in a tar."""

import io
import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather

import vcray
from tests.support.pictures import parquet, png, tarred, write_files
from vcray.datasets.images.archives import ArchiveIndex
from vcray.datasets.images.finding import find_entries
from vcray.datasets.images.listing import Listing
from vcray.datasets.images.reading import read_images, read_scattered
from vcray.errors import VcrayError

STRUCT = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def contents(*inputs):
    """By name. Each image must also be found again by its source."""
    found = list(read_images(Listing(inputs)))
    whole = {entry.source: data for entry, data in found if isinstance(data, bytes)}
    again = read_scattered(list(find_entries(whole, ArchiveIndex()).values()))
    assert {entry.source: data for entry, data in again} == whole
    assert len({entry.source for entry, _ in found}) == len(found)
    return {entry.image: data if isinstance(data, bytes) else str(data) for entry, data in found}


def arrow_stream(columns, rows_per_group):
    table, sink = pa.table(columns), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, rows_per_group)
    return sink.getvalue()


@given(
    st.lists(st.tuples(st.booleans(), st.none() | st.lists(st.booleans(), max_size=3)), min_size=1),
    st.booleans(),
    st.sampled_from([("t.parquet", parquet), ("t.arrow", arrow_stream)]),
    st.integers(1, 40),
)
def test_every_image_of_lists_and_several_columns_is_read(
    tmp_path_factory, rows, are_structs, kind, rows_per_group
):
    expected = {}

    def cell(is_there, key):
        if is_there:
            expected[key] = key.encode()
            return {"bytes": key.encode(), "path": None} if are_structs else key.encode()
        return None

    one, rows = STRUCT if are_structs else pa.binary(), [*rows, (True, None)]
    lists = [
        some and [cell(is_there, f"{row}/images/{n}") for n, is_there in enumerate(some)]
        for row, (_, some) in enumerate(rows)
    ]
    singles = [cell(is_there, f"{row}/img") for row, (is_there, _) in enumerate(rows)]
    columns = {"images": pa.array(lists, pa.list_(one)), "img": pa.array(singles, one)}
    (path := tmp_path_factory.mktemp("t") / kind[0]).write_bytes(kind[1](columns, rows_per_group))
    assert contents(path) == expected


def test_a_data_set_that_hugging_face_has_saved_is_read_once(tmp_path):
    import datasets

    def rows(split):
        images = [{"bytes": png(n), "path": f"{split}{n}.png"} for n in range(4)]
        return datasets.Dataset.from_dict({"image": images}).cast_column("image", datasets.Image())

    saved = datasets.DatasetDict(train=rows("a"), test=rows("b"))
    saved.save_to_disk(tmp_path, num_shards={"train": 2, "test": 1})
    datasets.load_from_disk(tmp_path).map(lambda row: {"n": 1})
    assert list(tmp_path.glob("*/cache-*.arrow"))
    found = {name.rpartition("/")[2]: data for name, data in contents(tmp_path).items()}
    assert found == {f"{split}{n}.png": png(n) for split in "ab" for n in range(4)}
    assert vcray.score(tmp_path).summary.scored == 8


def test_feather_with_categories_is_read_from_any_batch(tmp_path):
    labels = pa.array(list("abab")).dictionary_encode()
    table = pa.table({"label": labels, "jpg": [png(n) for n in range(4)]})
    feather.write_feather(table, tmp_path / "t.arrow", chunksize=1)
    entries = list(Listing([tmp_path / "t.arrow"]))
    assert [data for _, data in read_images(entries[2:])] == [png(2), png(3)]


def test_paths_in_structs_count_from_the_table(tmp_path):
    paths = ["a.png", "../far/b.png", str(tmp_path / "far/c.png"), "gone.png", "./a.png"]
    structs = [*({"bytes": None, "path": path} for path in paths), {"bytes": png(3), "path": "d"}]
    files = {"in/a.png": png(0), "far/b.png": png(1), "far/c.png": png(2)}
    write_files(tmp_path, files | {"in/t.parquet": parquet({"image": pa.array(structs, STRUCT)})})
    far = str(tmp_path / "far").lstrip("/")
    expected = {"a.png": png(0), f"{far}/b.png": png(1), f"{far}/c.png": png(2)}
    expected["gone.png"] = "unreadable: No such file or directory"
    assert contents(tmp_path / "in/t.parquet") == expected | {"d": png(3)}
    assert contents(tmp_path / "in") == expected | {"t.parquet/d": png(3)}


NAMES = ["a.png", "sub/é b.png"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("l.txt", '\ufeffa.png\r\n\r\n"sub\\é b.png"\r\n'.encode()),
        ("l.csv", "Photos\nID;File Name\n1;a.png\n2;sub/é b.png\n".encode()),
        ("l.jsonl", "\n".join(json.dumps({"image": name}) for name in NAMES).encode()),
        ("l.parquet", parquet({"path": NAMES, "url": ["https://127.0.0.1/"] * 2})),
    ],
    ids=["txt", "csv", "jsonl", "parquet"],
)
def test_a_list_that_is_named_gives_its_images(tmp_path, name, content):
    images = dict(zip(NAMES, map(png, range(2)), strict=True))
    write_files(tmp_path, images | {"other.png": png(2), name: content})
    assert contents(tmp_path / name) == images
    assert contents(tmp_path / name, tmp_path / "other.png") == {"other.png": png(2)}


def test_on_ray_each_kind_is_scored_once_and_can_be_reported_and_copied(shared_ray, tmp_path):
    classes = {"n1.tar": tarred({"1.png": png(0), "2.png": png(1)}), "z.png": png(2)}
    files = {
        "in/nested.tgz": tarred(classes, "w:gz"),
        "in/nested.tar": tarred(classes),
        "in/lists.parquet": parquet({"images": [[png(3), png(4)], []]}),
        "in/paths.parquet": parquet({"image": pa.array([{"path": "../far/a.png"}], STRUCT)}),
        "in/t.arrow": arrow_stream({"jpg": [png(6), png(7)]}, 1),
        "far/a.png": png(5),
    }
    write_files(tmp_path, files)
    run, expected = tmp_path / "run", sorted(map(png, [*range(8), *range(3)]))
    for kept in 0, len(expected):
        summary = vcray.score(tmp_path / "in", run, only="luminance", address="local").summary
        assert (summary.scored, summary.kept) == (len(expected), kept)
    vcray.report(run, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count("data:image/") >= len(expected)
    vcray.select(run, tmp_path / "copies")
    assert sorted(contents(tmp_path / "copies").values()) == expected
    vcray.select(run, tmp_path / "kept", keep_format=True)
    assert sorted(contents(tmp_path / "kept").values()) == expected


def test_a_list_on_s3_stays_in_its_bucket(bucket, tmp_path):
    write_files(tmp_path, {"a.png": png(1)})
    bucket.put("a.png", png())
    found = contents(bucket.put("in/l.txt", f"../../../a.png\n{tmp_path}/a.png".encode()))
    assert [data for data in found.values() if isinstance(data, bytes)] == [png()]


def test_a_list_of_which_nothing_is_there_says_where_it_looked(tmp_path, capsys):
    with pytest.raises(VcrayError, match="There are no images"):
        contents(write_files(tmp_path, {"l.txt": b"x/a.png"}) / "l.txt")
    assert f"such as {tmp_path}/x/a.png" in capsys.readouterr().err


def test_a_table_of_urls_points_to_img2dataset_unless_that_has_run(tmp_path):
    table = pd.DataFrame({"URL": ["https://127.0.0.1/a.jpg"], "TEXT": ["A dog"]})
    table.to_parquet(tmp_path / "00000.parquet")
    table.to_csv(tmp_path / "t.csv")
    (tmp_path / "t.txt").write_text(table["URL"][0])
    for name in "", "00000.parquet", "*.parquet", "t.csv", "t.txt":
        with pytest.raises(VcrayError, match="Fetch them with img2dataset"):
            contents(tmp_path / name)
    write_files(tmp_path, {"00000.tar": tarred({"0.jpg": png()})})
    assert contents(tmp_path) == {"00000.tar/0.jpg": png()}
    assert contents(*tmp_path.iterdir()) == {"0.jpg": png()}


@pytest.mark.parametrize(("name", "mode"), [("a.tar", "w"), ("a.tgz", "w:gz")])
def test_tars_in_a_tar_are_read_and_a_broken_one_gets_a_row(tmp_path, name, mode):
    inner = tarred({"1.png": png(1), "2.png": png(2), "3.txt": b"?"})
    second = inner.index(b"2.png")
    files = {
        "n1.tar": inner,
        "cut.tar": inner[: second + 2000],
        "ends.tar": inner[:second],
        "hole.tar": inner[:second] + bytes(512) + inner[second + 512 :],
        "text.tar": b"?",
        "z.png": png(3),
    }
    found = contents(write_files(tmp_path, {name: tarred(files, mode)}) / name)
    for broken in "cut.tar", "ends.tar", "hole.tar", "text.tar":
        assert "this tar file cannot be listed" in found.pop(broken)
    whole = {f"{tar}.tar/1.png": png(1) for tar in ("n1", "cut", "ends", "hole")}
    assert found == whole | {"n1.tar/2.png": png(2), "z.png": png(3)}
