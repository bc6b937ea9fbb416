import csv
import gzip
import json
import re
import statistics
from collections import defaultdict
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vcray
from tests.support.commands import call, json_rows
from tests.support.stored_runs import store_run, store_scores
from vcray.errors import UsageError, VcrayError
from vcray.storage import dataset, s3
from vcray.storage.scores import SCHEMA

DOCUMENTED = re.findall(
    r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/using-scores.md").read_text(), re.DOTALL
)
SCORES = [
    {"image": f"{'abc'[n % 3]}/{n}.jpg", "distinct_regions": n * 7 % 31, "error": None}
    for n in range(30)
] + [{"image": "a/broken.jpg", "distinct_regions": None, "error": "empty: no bytes"}]
CAPTIONS = [
    {
        "image": f"{n}.jpg",
        "caption": f"{word} {'Crowd, a crowd' if n > 9 else 'sky'}",
        "target": n / 40,
        "split": "train" if n < 36 else "val",
        "domains": ["person"] * (n > 9) + ["outdoor"],
    }
    for n in range(40)
    for word in ("a", "the")[: 1 + n % 2]
]
RESULTS = [
    {"model": model, "task": "classification", "trained_on": "all", "evaluated_on": "all"}
    | {"split": split, "level": level, "error": None}
    | {"accuracy": 0.8 - level / 10 + seed / 50 if (model, split) == ("encoder", "test") else 0.0}
    for model in ("encoder", "tfidf")
    for split in ("val", "test")
    for level in (0, 1)
    for seed in (0, 1)
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = store_run(tmp_path_factory.mktemp("it's [a] level=9 *"), "study", {})
    store_scores(root / "scores", pa.Table.from_pylist(SCORES, SCHEMA))
    captions = pa.Table.from_pylist(CAPTIONS, dataset.SCHEMA)
    store_run(root / "dataset", "split", {"captions": captions})
    store_run(root / "grid", "grid", {"results": pa.Table.from_pylist(RESULTS)})
    one = pa.table({"method": ["never"]})
    store_run(root / "importance", "importance", {"results": one, "predictions": one})
    for task in ("regression", "classification"):
        history = {"recipe": {}, "epochs": [{"epoch": 1, "loss": len(task) / 100}]}
        model = store_run(root / "models" / task, "train", {})
        (model / "_training.json").write_text(json.dumps(history))
    return root


def rows(*arguments):
    return [tuple(row.values()) for row in vcray.query(*arguments).to_pylist()]


def means(pairs):
    groups = defaultdict(list)
    for name, value in pairs:
        groups[name].append(value)
    figures = [(name, len(each), statistics.mean(each)) for name, each in groups.items()]
    return [(*row[:2], pytest.approx(row[2])) for row in sorted(figures, key=lambda r: -r[2])]


def test_the_documented_queries_give_what_plain_python_does(study):
    folders, words = (rows(study, sql) for sql in DOCUMENTED)
    scored = [(row["image"], row["distinct_regions"]) for row in SCORES if not row["error"]]
    assert sorted(folders) == [
        (f, 10 + (f == "a"), int(f == "a"), statistics.median(n for i, n in scored if i[0] == f))
        for f in "abc"
    ]
    counted = means(
        (word, row["target"])
        for row in CAPTIONS
        if row["split"] == "train"
        for word in set(row["caption"].lower().replace(",", "").split())
    )
    assert words == [row for row in counted if row[1] >= 20] != []


def test_every_table_has_a_name_in_its_own_run_and_in_the_study(study):
    def names(folder):
        return " ".join(name for name, _ in rows(folder))

    assert names(study) == (
        "captions classification_epochs importance_predictions importance_results predictions "
        "regression_epochs results scores"
    )
    assert names(study / "importance") == "predictions results"
    assert rows(study, "SELECT count(*) FROM results") == [(len(RESULTS),)]
    assert rows(study, "FROM regression_epochs") == [(1, 0.1)]
    assert rows(study / "models/classification", "FROM epochs") == [(1, 0.14)]


def test_a_run_under_way_is_read_in_parts_with_other_columns(tmp_path, capsys):
    columns = {"regions": [1]}, {"regions": [2], "x": [5]}
    parts = {f"part-{number:016}": pa.table(part) for number, part in enumerate(columns)}
    store_run(tmp_path, "score", parts, finished=False)
    assert rows(tmp_path, "SELECT sum(regions), count(x) FROM scores") == [(3, 1)]
    assert "has not finished" in capsys.readouterr().err


def test_a_column_that_parquet_cannot_hold_is_named(study, tmp_path):
    with pytest.raises(UsageError, match=r"cannot hold.*interval"):
        vcray.query(study, "SELECT INTERVAL 1 DAY", tmp_path / "days.parquet")


def test_the_command_prints_columns_or_json(study):
    sql = "SELECT 'a\x1b' AS t, sum(2) AS n, 0.5 AS n, 'nan'::DOUBLE AS x, DATE '2020-01-02' AS d"
    assert call("query", study, sql).stdout.splitlines() == [
        "t      n    n_1    x  d",
        r"a\x1b  2  0.500  nan  2020-01-02",
    ]
    assert json_rows("query", study, sql) == [
        {"t": "a\x1b", "n": 2, "n_1": 0.5, "x": None, "d": "2020-01-02"}
    ]


def test_a_date_beyond_pythons_is_printed_and_written_as_text(study, tmp_path):
    sql = "SELECT 'infinity'::DATE AS d, ['-infinity'::TIMESTAMP] AS l"
    printed = json_rows("query", study, sql, "-o", tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        assert printed == list(csv.DictReader(file)) == [{"d": "infinity", "l": "[-infinity]"}]


def test_csv_keeps_formulas_as_text_and_parquet_keeps_values(study, tmp_path):
    sql = """SELECT unnest(['=1+1', ' @x', '-2', 'a=b', 'q"\n,']) AS "=t", -3 AS n, ['é'] AS l"""
    table = vcray.query(study, sql, tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [["'=t", "n", "l"]] + [
            [text, "-3", '["é"]'] for text in ("'=1+1", "' @x", "'-2", "a=b", 'q"\n,')
        ]
    vcray.query(study, sql, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == table.to_pylist()


def test_no_file_is_replaced_unasked(study, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(VcrayError, match="is there already"):
        vcray.query(study, "SELECT 1 AS a", mine)
    assert mine.read_text() == "mine"
    vcray.query(study, "SELECT 1 AS a", mine, overwrite=True)
    assert mine.read_text().split() == ['"a"', "1"]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """The only file in the current folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.csv").write_text("image,stars\na/0.jpg,5\n")
    return tmp_path / "notes.csv"


@pytest.mark.parametrize("file", ["notes.csv", "new.csv", "{}", "vcray://{}", "file://{}", "."])
@pytest.mark.parametrize(
    "sql",
    [
        "COPY (PIVOT scores ON error USING count(*) GROUP BY height) TO '{}'",
        "COPY (FROM 'notes.csv' LIMIT 0) TO '{}' (USE_TMP_FILE false)",
        "COPY scores TO '{}' (PARTITION_BY width, OVERWRITE)",
        "WITH written AS (COPY scores TO '{}') FROM written",
        "EXPLAIN ANALYZE COPY scores TO '{}'",
        "EXPORT DATABASE '{}'",
        "ATTACH '{}' AS other",
        "SET log_query_path = '{}'",
        "FROM enable_logging(storage = 'file', storage_path = '{}')",
        "FROM enable_profiling(format = 'json', save_location = '{}')",
    ],
)
def test_no_sql_writes_a_file(study, notes, sql, file):
    before = notes.read_text()
    with pytest.raises(VcrayError):
        vcray.query(study, sql.format(file.format(notes)))
    assert list(notes.parent.iterdir()) == [notes]
    assert notes.read_text() == before


@pytest.mark.parametrize(
    "table",
    [
        "'notes.csv'",
        '"notes.csv"',
        "notes.csv",
        "'{}'",
        "'~/notes.csv'",
        "'../{.parent.name}/notes.csv'",
        "read_csv('no*.csv', header = true)",
        "(FROM read_csv(['notes.csv', './notes.csv']) LIMIT 1)",
        "'it''s.parquet'",
        "'notes.jsonl.gz'",
        "(PIVOT (SELECT *, 'stars' AS c FROM 'notes.csv') ON c USING max(stars) GROUP BY image)",
    ],
)
def test_a_local_file_can_be_joined(study, notes, monkeypatch, table):
    monkeypatch.setenv("HOME", str(notes.parent))
    row = {"image": "a/0.jpg", "stars": 5}
    pq.write_table(pa.Table.from_pylist([row]), "it's.parquet")
    Path("notes.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    sql = f"SELECT distinct_regions, stars FROM scores JOIN {table.format(notes)} USING (image)"
    assert rows(study, sql) == [(0, 5)]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_threads_read_a_large_local_file_whole(study, tmp_path, ending):
    count, file = 500_000, tmp_path / f"large.{ending}"
    duckdb.sql(f"COPY (SELECT range AS n, repeat('x', 80) FROM range({count})) TO '{file}'")
    assert rows(study, f"SELECT count(*), sum(n) FROM '{file}'") == [(count, sum(range(count)))]


def test_a_files_name_stays_as_it_is_where_it_is_a_value(study, notes):
    sql = "SELECT 'notes.csv', notes.stars FROM 'notes.csv' WHERE 'notes.csv' LIKE 'n%'"
    assert rows(study, sql) == [("notes.csv", 5)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("FROM score", "There is no table score. The run's tables: scores."),
        ("SELECT imag FROM scores", 'column "imag" not found.*"image"'),
        ("SELEC 1", "syntax error"),
        ("SELECT st_point(1, 2)", "vcray downloads none"),
        ("DROP VIEW scores", "one query"),
        ("SELECT 1; SELECT 2", "one query"),
        ("", "one query"),
        ("FROM 'absent.csv'", "There is no local file absent.csv"),
    ],
)
def test_a_mistake_in_the_sql_is_one_line(study, sql, message):
    with pytest.raises(UsageError, match=message) as caught:
        vcray.query(study / "scores", sql)
    assert "\n" not in str(caught.value)


def test_no_extension_is_installed_or_loaded_for_a_query(study):
    sql = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'"
    assert rows(study, sql) == [("false",), ("false",)]


def test_a_damaged_table_is_named(tmp_path):
    store_run(tmp_path, "split", {})
    (tmp_path / "captions.parquet").write_bytes(b"PAR1" * 9)
    with pytest.raises(VcrayError, match=r"captions\.parquet is damaged"):
        vcray.query(tmp_path, "FROM captions")


def test_a_damaged_history_is_named(tmp_path):
    store_run(tmp_path, "train", {})
    (tmp_path / "_training.json").write_text('{"recipe": {"epo')
    for read in (vcray.query, vcray.report):
        with pytest.raises(VcrayError, match=r"_training\.json is damaged"):
            read(tmp_path)


def test_on_s3_only_the_needed_column_is_fetched(bucket, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    table = pa.table({name: random.random(300_000) for name in "abcdefgh"})
    folder = bucket.put_folder("my run", store_scores(tmp_path, table))
    fetched, get = [], s3._get
    monkeypatch.setattr(s3, "_get", lambda *a: fetched.append(got := get(*a)) or got)
    vcray.query(folder, "SELECT avg(c) AS mean FROM scores", f"{bucket.uri}/mean.csv")
    assert float(bucket.get("mean.csv").split()[1]) == pytest.approx(np.mean(table["c"]))
    assert len(fetched) < 10
    assert table.nbytes / 9 < sum(map(len, fetched)) < table.nbytes / 5


def test_a_failure_of_s3_during_a_query_keeps_its_own_message(bucket, study, monkeypatch):
    folder, get = bucket.put_folder("run", study / "scores"), s3._get

    def deny_ranges(location, options, *version):
        if options:
            raise PermissionError("S3 denied access.")
        return get(location, options)

    monkeypatch.setattr(s3, "_get", deny_ranges)
    with pytest.raises(PermissionError, match=r"^S3 denied access\.$"):
        vcray.query(folder, "FROM scores")


def test_threads_that_share_a_file_each_read_their_own_part(tmp_path):
    numbers = np.random.default_rng(0).integers(0, 1 << 30, (3, 400_000))
    store_run(tmp_path, "split", {})
    table = pa.table(list(numbers), list("abc"))
    pq.write_table(table, tmp_path / "captions.parquet", row_group_size=2000)
    for _ in range(10):
        assert rows(tmp_path, "SELECT sum(a), sum(c) FROM captions") == [(*numbers[::2].sum(1),)]
