"""`select --by` and `--match`, from a run and a user's table to sets, balance and Methods."""

import csv
import re
from statistics import fmean, stdev
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest

import vcray
from tests.support.commands import call
from tests.support.pictures import png, write_files
from tests.support.stored_runs import scored_run, store_scores
from vcray.errors import UsageError, VcrayError
from vcray.storage.scores import schema_with

BOTH = ["perceived", "luminance"]


def store(folder, images, sources=None, **columns):
    columns |= {"image": images, "source": sources or [f"/pool/{image}" for image in images]}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    metrics = ["distinct_regions", *BOTH]
    return store_scores(folder, pa.Table.from_pylist(rows, schema_with(metrics)), metric=BOTH)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Tools are simpler and darker than animals, and what is complex is light."""
    random, is_tool = np.random.default_rng(0), np.arange(160) % 2
    perceived = random.normal(0.5, 0.1, 160) - 0.08 * is_tool
    return store(
        tmp_path_factory.mktemp("run"),
        [f"{('animals', 'tools')[n % 2]}/n{n}.jpg" for n in range(160)],
        perceived=perceived,
        luminance=random.normal(0, 0.1, 160) + perceived,
        distinct_regions=range(160),
    )


def sets_of(table, column):
    sets = {}
    for row in table.to_pylist():
        sets.setdefault(row["group"], []).append(row[column])
    return sets


def compare(table, column):
    """The standardised difference, and the ratio of standard deviations."""
    a, b = sets_of(table, column).values()
    return (fmean(a) - fmean(b)) / ((stdev(a) ** 2 + stdev(b) ** 2) / 2) ** 0.5, stdev(a) / stdev(b)


def assert_alike(table, column, difference=0.1, ratio=1.25):
    found = compare(table, column)
    assert abs(found[0]) < difference
    assert 1 / ratio <= found[1] <= ratio


def write_table(path, rows):
    path.write_text("\n".join(";".join(map(str, row)) for row in rows))
    return path


def test_each_folder_gives_a_set_and_the_balance_is_that_of_the_rows(run):
    picked = vcray.select(run, by="folder", count=20, match=BOTH)
    for group, images in sets_of(picked.table, "image").items():
        assert len({image for image in images if image.startswith(f"{group}/")}) == 20
    for row in picked.balance.to_pylist()[::2]:
        assert_alike(picked.table, row["column"], 0.01, 1.1)
        animals = sets_of(picked.table, row["column"])["animals"]
        expected = (fmean(animals), stdev(animals), *compare(picked.table, row["column"]))
        assert (row["mean"], row["sd"], row["difference"], row["sd_ratio"]) == pytest.approx(
            expected
        )


def test_a_seed_gives_the_same_sets_in_whatever_order_the_rows_are_stored(run, tmp_path):
    rows = vcray.select(run).table
    reordered = store_scores(tmp_path, rows.take(np.arange(160)[::-1]), metric=BOTH)
    first, again, other = (
        vcray.select(place, by="folder", count=20, match=BOTH, seed=seed).sources
        for place, seed in [(run, 3), (reordered, 3), (run, 4)]
    )
    assert first == again != other


def test_the_ends_are_matched_and_still_far_apart(run):
    plain = vcray.select(run, top=15, bottom=15).table
    picked = vcray.select(run, top=15, bottom=15, match="luminance")
    assert compare(plain, "luminance")[0] > 2
    assert_alike(picked.table, "luminance")
    assert compare(picked.table, "perceived")[0] > 3
    assert picked.balance["matched"].to_pylist() == [False, False, True, True]
    scores = sets_of(picked.table, "perceived")
    assert scores == {"top": sorted(scores["top"])[::-1], "bottom": sorted(scores["bottom"])}


def test_select_goes_by_perceived_or_else_by_what_the_run_has(run, tmp_path):
    rows = vcray.select(run).table
    assert rows["perceived"].to_pylist() == sorted(rows["perceived"].to_pylist())
    papers = store_scores(tmp_path / "papers", rows.drop_columns("perceived"))
    assert vcray.select(papers, top=1).table["distinct_regions"].to_pylist() == [159]
    lacking = ["regions", "distinct_regions", "complexity", "perceived"]
    light = store_scores(tmp_path / "light", rows.drop_columns(lacking), only="luminance")
    assert ": luminance " in vcray.select(light, top=1).summary


def test_without_a_match_nothing_is_picked_and_the_largest_count_works(tmp_path):
    """Only the eight highest of `a` and the eight lowest of `b` can be alike."""
    luminance = [-1000, -3000, *range(8), *range(8), 1000, 3000]
    run = store(
        tmp_path / "run", [f"{'ab'[n // 10]}/{n}.jpg" for n in range(20)], luminance=luminance
    )
    options = ["--by", "folder", "--match", "luminance"]
    refusal = call("select", run, *options, "--count", "10", "-o", tmp_path / "out", status=1)
    assert "The largest that this pool allows is --count 8." in refusal.stderr
    assert not refusal.stdout
    assert not (tmp_path / "out").exists()
    assert len(call("select", run, *options, "--count", "8").stdout.splitlines()) == 16
    assert len(vcray.select(run, by="folder", match="luminance").table) == 16
    with pytest.raises(VcrayError, match=r"(?s)a has only 10 images.*--count 8"):
        vcray.select(run, by="folder", match="luminance", count=11)
    with pytest.raises(VcrayError, match="No count gives a match"):
        vcray.select(run, by="folder", match="luminance", count=2, where="abs(luminance) > 99")


def test_ends_that_cannot_be_matched_name_sizes_that_can(tmp_path):
    images, luminance = [f"{n}.jpg" for n in range(8)], [1, 2, 3, 1, 2, 3, 50, 900]
    run = store(tmp_path, images, perceived=range(8), luminance=luminance)
    with pytest.raises(VcrayError, match="allows is --top 3 --bottom 3"):
        vcray.select(run, top=4, bottom=4, match="luminance")


def test_a_users_table_gives_groups_and_columns(run, tmp_path, capsys):
    rows = [
        [f"n{n}", ["Café", "none", "cafe\u0301"][n % 3], f"{n % 17},5", n % 4] for n in range(150)
    ]
    rows[0][2] = "NA"
    header = ["Stimulus", "Condition", "Word frequency", "size"]
    table = write_table(tmp_path / "words.csv", [header, *rows, ["unknown", "none", 1, 1]])
    columns = ["Word frequency", "perceived", "size"]
    picked = vcray.select(run, table=table, by="Condition", count=20, match=columns).table
    for row in picked.to_pylist():
        n = row["distinct_regions"]
        assert (row["word_frequency"], row["table_size"]) == (n % 17 + 0.5, n % 4)
        assert row["group"] == ("none" if n % 3 == 1 else "Café")
    for column in ("word_frequency", "perceived", "table_size"):
        assert_alike(picked, column)
    told = capsys.readouterr().err
    assert "images with no word_frequency: 11" in told
    assert "whose image is not in the run: 1" in told
    assert "size is taken from" in told


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["image", "age"], ["n1.jpg", 3], ["n1.jpg", 4]], "two values of age"),
        ([["image", "age"], ["n1.jpg", "young"]], "age holds 'young'"),
        ([["image", "years"], ["n1.jpg", 3]], "has no column named age"),
        ([["image", "age"], ["other.jpg", 3]], "No image of"),
        ([["word", "age"], ["n1.jpg", 3]], "has no column named file or image"),
    ],
)
def test_a_table_that_cannot_be_used_is_explained(run, tmp_path, rows, message):
    with pytest.raises(VcrayError, match=message):
        vcray.select(run, table=write_table(tmp_path / "t.csv", rows), by="folder", match="age")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"match": "luminance", "top": 5}, "give --by, or --top and --bottom"),
        ({"count": 5}, "needs --by"),
        ({"by": "folder", "top": 5}, "--by goes with"),
        ({"top": 5, "bottom": 5, "match": "perceived"}, "differ in perceived"),
        ({"by": "folder", "match": "contrast"}, "--metric contrast"),
        ({"by": "folder", "match": "frequency"}, "--table"),
        ({"by": "folder", "match": "image"}, "no metric image"),
        ({"by": "condition"}, "--table"),
        ({"by": "image"}, "image gives 160"),
        ({"by": "folder", "where": "image LIKE 'tools/%'"}, "folder gives 1: tools"),
        ({"table": "words.csv", "top": 5}, "--table holds columns for"),
    ],
)
def test_options_that_make_no_design_are_explained(run, settings, message):
    with pytest.raises(UsageError, match=message):
        vcray.select(run, **settings)


def test_folders_that_were_scored_as_inputs_of_their_own_are_the_groups(tmp_path):
    sources = [f"/{folder}/{n}.jpg" for folder in ("faces", "houses.zip!") for n in range(3)]
    run = store(tmp_path, ["0.jpg", "1.jpg", "2.jpg"] * 2, sources)
    groups = vcray.select(run, by="folder", count=2).table["group"].to_pylist()
    assert groups == ["faces", "faces", "houses.zip", "houses.zip"]


def test_a_folder_gets_copies_a_balance_table_a_plot_and_methods(tmp_path):
    images = {f"{kind}/{n}.png": png(n) for kind in ("faces", "houses") for n in range(5)}
    run = scored_run(tmp_path / "run", write_files(tmp_path / "in", images), only="contrast")
    options = ["--by", "folder", "--count", "4", "--match", "contrast", "-o", tmp_path / "sets"]
    printed = call("select", run, *options).stdout
    assert re.search(r"contrast +houses +4 ", printed)

    def read(name):
        return (tmp_path / "sets" / name).read_text()

    rows = list(csv.DictReader(read("scores.csv").splitlines()))
    assert [row["file"] for row in rows] == [row["image"] for row in rows]
    assert all(
        (tmp_path / "sets" / row["file"]).read_bytes() == images[row["image"]] for row in rows
    )
    faces, _ = csv.DictReader(read("balance.csv").splitlines())
    assert float(faces["mean"]) == pytest.approx(fmean(float(row["contrast"]) for row in rows[:4]))
    assert ElementTree.fromstring(read("balance.svg")).tag.endswith("svg")
    assert "4 from each of the groups faces and houses (seed 0)" in read("methods.txt")
    assert "Peli, E. (1990). Contrast in complex images." in read("methods.txt")
    assert re.findall(r"@article\{(\w+)", read("references.bib")) == ["peli1990"]
    assert call("select", run, *options).stdout == printed


def test_a_groups_name_stays_one_folder_and_stays_text(tmp_path):
    images = write_files(tmp_path / "in", {f"{n}.png": png(n) for n in range(3)})
    run = scored_run(tmp_path / "run", images, only="contrast")
    rows = [["image", "kind"], ["0.png", "../up"], ["1.png", "=1+1"], ["2.png", "methods.txt"]]
    table = write_table(tmp_path / "kinds.csv", rows)
    files = vcray.select(run, tmp_path / "sets", table=table, by="kind").table["file"].to_pylist()
    assert files == ["_._up/0.png", "=1+1/1.png", "methods.txt~/2.png"]
    assert '"\'=1+1"' in (tmp_path / "sets/scores.csv").read_text()


@pytest.mark.long
def test_savoias_scenes_and_objects_match_closely(data, tmp_path):
    columns, folders = (
        [*BOTH, "contrast"],
        [data / "savoias/Images" / n for n in ("Scenes", "Objects")],
    )
    run = scored_run(tmp_path, *folders, only=columns)
    picked = vcray.select(run, by="folder", count=40, match=columns).table
    assert len(picked) == 80
    for column in columns:
        assert_alike(picked, column, 0.05, 1.1)
