"""Tables as spreadsheets and other programs save them."""

import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.captions import write_csv
from vcray.datasets.tables import read_table
from vcray.datasets.tables.columnar import read_parts
from vcray.errors import VcrayError
from vcray.storage.export import table_bytes
from vcray.storage.record import RunRecord


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = read_table(str(path), ["image_id", "score", "count"])
    return table.texts("image_id"), table.numbers("score"), table.numbers("count", whole=True)


@pytest.mark.parametrize(
    "content",
    [
        "image_id,score,count\na,0.5,12\nb,0.25,\n",
        "\ufeffimage_id,score,count\r\na,0.5,12\r\nb,0.25,",
        "image_id;score;count\na;0,5;12,0\nb;0,25;\n",
        'image_id,score,count\na,"0,5",12\nb,"0,25",NA\n',
        "image_id\tscore\tcount\ra\t0.5\t12\rb\t0.25\r",
        "Image ID, SCORE , Count\na, 0.5, 12\nb, 0.25\n",
        "\n,,\nimage_id,score,count,\n\na,0.5,12,\n,,\nb,0.25,,\n,,\n",
        "Score\nMy scores, final\n\nnote,count,score,image_id\nx,12,0.5,a\ny,,0.25,b\n",
        '"A title\non two lines"\nimage_id,score,count\na,0.5,12\nb,0.25,\n',
        '"Final" scores\x0c\u2028\nimage_id, "score", "count"\na, 0.5, 12\nb, 0.25\n',
        "image_id,score,count,x,y\na,0.5,12,score,score\nb,0.25\n",
        "sep=;\nimage_id;score;count\na;0.5;12\nimage_id;score;count\nb;0.25;\n",
    ],
)
def test_a_spreadsheets_csv_reads_as_the_clean_one(tmp_path, content):
    assert read(tmp_path, content) == (["a", "b"], [0.5, 0.25], [12, None])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no column named"),
        ("a,0.5,12\n", "no column named"),
        ("image_id,score\na,0,5\n", "line 2: more cells than the header"),
        ('image_id,score\n"a,0.5\nb,0.25\n', "line 3: unexpected end"),
        ("image_id,score\na,high\n", "'high', which is not a number"),
        ("image_id,score\na,inf\n", "not a number"),
        ("image_id;count\na;1,234\n", "not a whole number"),
        ("image_id;count\na;1.000\n", "not a whole number"),
        ("image_id;count\na;-1\n", "not a whole number"),
        ("image_id;count\na;1e10\n", "not a whole number"),
        ('image_id,score\na,45\nb,"1,250"\n', "'1,250', which may mark thousands"),
        ("image_id;score\na;4,5\nb;1.250\n", "'1.250', which may mark thousands"),
        ("image_id,score,Score\na,1,2\n", "two columns named score"),
        ("image_id\né\n".encode("cp1252"), "not UTF-8"),
        ("image_id\na\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_csv_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(VcrayError, match=cause):
        read(tmp_path, content)


@given(st.lists(st.text(st.sampled_from('a é😀,;"\n\t|='), max_size=12), max_size=5))
def test_any_caption_survives_a_csv(tmp_path_factory, captions):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_csv(path, ["image", "caption"], enumerate(captions))
    table = read_table(str(path), ["image", "caption"])
    assert table.texts("caption") == [caption.strip() for caption in captions]


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    pq.write_table(pa.table({"Image ID": [1], "score": [0.5]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"image_id": [2], "score": [None]}), tmp_path / "b.parquet")
    table = read_table(str(tmp_path), ["image_id", "score"])
    assert (table.texts("image_id"), table.numbers("score")) == (["1", "2"], [0.5, None])
    (tmp_path / "b.parquet").write_text("cut short")
    with pytest.raises(VcrayError, match=r"b\.parquet is damaged"):
        read_table(str(tmp_path), ["score"])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("4,125 1,250 NA", [4.125, 1.25, None]),
        ("4 4,125 4,5", [4, 4.125, 4.5]),
        ("4 4.125 \N{MINUS SIGN}1", [4, 4.125, -1]),
    ],
)
def test_three_decimals_are_no_thousands_where_the_column_shows_it(tmp_path, cells, numbers):
    rows = "".join(f"a;{cell}\n" for cell in cells.split())
    assert read(tmp_path, f"image_id;score\n{rows}")[1] == numbers


def test_names_come_back_from_vcrays_own_csv_as_they_were(tmp_path):
    names = ["-Xq3.jpg", "=1.png", "@2x.png", "'quoted'.jpg", "a'-b.jpg"]
    assert read(tmp_path, table_bytes(pa.table({"image_id": names}), ".csv"))[0] == names


def test_a_workbook_with_an_impossible_row_number_is_refused_without_counting_up_to_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["score"])
    book.save(content := io.BytesIO())
    with zipfile.ZipFile(content) as whole, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(b'row r="1"', b'row r="99999999999"'))
    with pytest.raises(VcrayError, match="is damaged"):
        read_table(str(tmp_path / "t.xlsx"), ["score"])


def test_a_parquet_file_that_is_damaged_inside_is_named(tmp_path):
    pq.write_table(pa.table({"score": [0.5]}), path := tmp_path / "t.parquet")
    path.write_bytes(b"PAR1" + b"\xff" * 20 + path.read_bytes()[24:])
    with pytest.raises(VcrayError, match=r"t\.parquet is damaged"):
        read_table(str(path), ["score"])


def test_a_users_table_in_a_score_run_is_no_part_of_it(tmp_path):
    RunRecord(kind="score", settings={}, inputs={}, finished=True).write(str(tmp_path))
    for name in (f"scores-00000-{'0' * 16}", "picked"):
        pq.write_table(pa.table({"image": [name[:6]]}), tmp_path / f"{name}.parquet")
    assert read_parts(str(tmp_path), ["image"])["image"].to_pylist() == ["scores"]
