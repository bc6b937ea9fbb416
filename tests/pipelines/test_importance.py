import json
import shutil

import duckdb
import pyarrow.parquet as pq
import pytest

import vcray
from tests.support.commands import call, json_rows, run
from vcray.errors import UsageError, VcrayError

KICK = [
    ("s_3s.png", 450, 30, 2, 0),
    ("hb1_12s.png", 150, 250, 0, 0),
    ("t_4s.png", 240, 290, 0, 0),
    ("p_8s.png", 480, 60, 2, 0),
]


@pytest.fixture(scope="module")
def whole_study(shared_ray, abstract_scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return folder, json_rows("importance", abstract_scenes, "-o", folder)


@pytest.fixture
def new_scenes(tmp_path):
    (tmp_path / "new.txt").write_text(
        "2\n0 0\n0 4\ns_3s.png 0 3 450 30 2 0\nhb1_12s.png 3 12 150 250 0 0\n"
        "t_4s.png 7 4 240 290 0 0\np_8s.png 1 8 480 60 2 0\n"
    )
    return tmp_path / "new.txt"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("rule", ["strict", "paper"])
def test_default_beats_the_instance_baseline_on_test(whole_study, rule):
    folder, rows = whole_study
    test = {row["method"]: row for row in rows if (row["rule"], row["split"]) == (rule, "test")}
    assert len(test) == 4 + 2 + 9 + 1
    assert test["default"]["accuracy_gain_low"] > 0
    assert test["default"]["mse"] <= 0.9 * test["instance"]["mse"]

    objects = f"read_parquet('{folder}/predictions.parquet')"
    (recomputed,) = duckdb.sql(
        f"""with usual as (
            select name, avg({rule}_important::int) > 0.5 as label, avg({rule}_occurrence) as mean
            from {objects} where split = 'train' group by name)
        select avg(({rule}_predicted = {rule}_important)::int),
            avg((label = {rule}_important)::int),
            avg(({rule}_score - {rule}_occurrence) ** 2), avg((mean - {rule}_occurrence) ** 2)
        from {objects} join usual using (name) where split = 'test'"""
    ).fetchall()
    reported = [test[m][figure] for figure in ("accuracy", "mse") for m in ("default", "instance")]
    assert reported == pytest.approx(recomputed)


def test_people_agree_more_with_more_sentences_and_mention_people_and_animals_most(whole_study):
    curves = pq.read_table(whole_study[0] / "agreement.parquet").to_pylist()
    for rule in ("strict", "paper"):
        curve = [r["agreement"] for r in curves if (r["rule"], r["curve"]) == (rule, "sentences")]
        assert len(curve) == 24
        assert curve[0] < curve[7] < curve[23]
        assert curve[23] > 0.9
    means = pq.read_table(whole_study[0] / "categories.parquet").sort_by(
        [("occurrence", "descending")]
    )
    order = [row["category"] for row in means.to_pylist() if row["rule"] == "strict"]
    assert set(order[:3]) == {"Mike", "Jenny", "animal"}  # As in the paper's Figure 4.


def test_a_girl_and_the_ball_she_kicks_outrank_the_scenery(whole_study, new_scenes):
    ranked = vcray.rank_objects(KICK, whole_study[0])
    assert [(thing.name, thing.object) for thing in ranked[:2]] == [
        ("Jenny", 1),
        ("soccer ball", 2),
    ]
    assert [ranked[0].important, ranked[-1].important] == [True, False]

    rows = json_rows("importance", new_scenes, "--model", whole_study[0])
    assert [(row["scene"], row["rank"]) for row in rows] == [(1, 1), (1, 2), (1, 3), (1, 4)]
    assert [row["probability"] for row in rows] == [thing.probability for thing in ranked]
    printed = call("importance", new_scenes, "--model", whole_study[0]).stdout.splitlines()
    assert printed[1].split()[-2:] == ["yes", "Jenny"]


def test_the_saved_models_rank_as_the_study_predicted(few_scenes, small_study):
    predictions = pq.read_table(small_study / "predictions.parquet")
    for rule in ("strict", "paper"):
        ranking = vcray.rank_scenes(few_scenes, small_study, rule=rule)
        ranking = ranking.sort_by([("scene", "ascending"), ("object", "ascending")])
        assert ranking["probability"] == predictions[f"{rule}_probability"]


def test_empty_and_undescribed_scenes_are_counted_and_not_learned_from(small_study):
    counts = json.loads((small_study / "_run.json").read_text())["counts"]
    assert (counts["scenes"], counts["scenes_without_sentences"]) == (302, 2)
    last = pq.read_table(small_study / "predictions.parquet").to_pylist()[-1]
    assert (last["scene"], last["split"], last["strict_important"]) == (301, None, None)
    assert 0 < last["strict_probability"] < 1


def test_a_finished_run_returns_without_ray(few_scenes, small_study):
    before = contents(small_study)
    done = call("importance", few_scenes, "-o", small_study)
    assert done.stderr == ""
    assert "\ndefault " in done.stdout
    assert contents(small_study) == before


def test_another_study_or_a_users_folder_is_refused(
    few_scenes, abstract_scenes, small_study, tmp_path
):
    before = contents(small_study)
    with pytest.raises(VcrayError, match="--seed was 0, and is now 1"):
        vcray.study_importance(few_scenes, small_study, seed=1)
    with pytest.raises(VcrayError, match="its data set has changed"):
        vcray.study_importance(abstract_scenes, small_study)
    with pytest.raises(VcrayError, match="a run of importance"):
        vcray.rank_scenes(few_scenes, small_study, small_study, overwrite=True)
    assert contents(small_study) == before
    (tmp_path / "results.parquet").write_text("mine")
    with pytest.raises(VcrayError, match="did not write"):
        vcray.study_importance(few_scenes, tmp_path, overwrite=True)


def test_bad_input_is_one_line_and_leaves_no_folder(new_scenes, tmp_path):
    done = call("importance", new_scenes, "-o", tmp_path / "run", status=1)
    assert "has no sentences" in done.stderr
    new_scenes.write_text(new_scenes.read_text().replace("t_4s", "ufo"))
    done = call("importance", new_scenes, "-o", tmp_path / "run", status=1)
    assert done.stderr.startswith(f"vcray: {new_scenes}, line 6: unknown clip art 'ufo.png'")
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "options", [[], ["-o", "run", "--threshold", "2"], ["--model", "run", "--paper-size"]]
)
def test_wrong_usage_exits_with_2(options, tmp_path):
    call("importance", "scenes", *options, status=2, cwd=tmp_path)


def test_one_scene_is_checked(small_study):
    assert vcray.rank_objects([], small_study) == []
    assert [thing.name for thing in vcray.rank_objects(KICK[:1], small_study)] == ["sun"]
    for objects, message in [
        ([*KICK, ("ufo.png", 0, 0, 0, 0)], "Object 4: unknown clip art"),
        (["s_3s.png"], "Object 0 is not"),
        (KICK * 26, "at most 100"),
    ]:
        with pytest.raises(UsageError, match=message):
            vcray.rank_objects(objects, small_study)


def test_a_stored_ranking_is_replaced_only_on_request(small_study, new_scenes, tmp_path):
    output = tmp_path / "ranking"
    table = vcray.rank_scenes(new_scenes, small_study, output)
    written = (output / "ranking.parquet").stat()
    assert pq.read_table(output) == table == vcray.rank_scenes(new_scenes, small_study, output)
    assert (output / "ranking.parquet").stat().st_mtime_ns == written.st_mtime_ns
    other = ("importance", new_scenes, "--model", small_study, "-o", output, "--rule", "paper")
    assert "--rule was strict, and is now paper" in call(*other, status=1).stderr
    call(*other, "--overwrite")
    assert pq.read_table(output)["score"] != table["score"]


@pytest.mark.long
def test_a_study_from_and_to_s3_gives_the_same_bytes(few_scenes, small_study, bucket):
    source = bucket.put_folder("scenes", few_scenes)
    call("importance", source, "-o", f"{bucket.uri}/run")
    for name, content in contents(small_study).items():
        assert name == "_run.json" or bucket.get(f"run/{name}") == content, name

    ranking = vcray.rank_scenes(source, f"{bucket.uri}/run", f"{bucket.uri}/ranking")
    assert ranking == vcray.rank_scenes(few_scenes, small_study)
    for _ in range(2):
        call("report", f"{bucket.uri}/run", "-o", f"{bucket.uri}/report.html")
    assert b"Table 1" in bucket.get("report.html")


@pytest.mark.long
def test_edited_input_is_studied_again_on_request_and_a_failure_loses_nothing(few_scenes, tmp_path):
    source, output = shutil.copytree(few_scenes, tmp_path / "scenes"), tmp_path / "run"
    first = vcray.study_importance(source, output)
    (output / "notes.txt").write_text("mine")
    vcray.report(output)
    (source / "SimpleSentences/more.txt").unlink()
    with pytest.raises(VcrayError, match="its data set has changed"):
        vcray.study_importance(source, output)
    second = vcray.study_importance(source, output, overwrite=True)
    assert second.counts["sentences"] == first.counts["sentences"] - 300
    assert not (output / "_report.html").exists()  # It showed the first study.

    before = contents(output)
    (source / "SimpleSentences/all.txt").write_text("".join(f"{n} 0 So.\n" for n in range(300)))
    done = run("importance", source, "-o", output, "--overwrite", status=1)
    assert "nothing to learn" in done.stderr
    assert contents(output) == before
    assert before["notes.txt"] == b"mine"


@pytest.mark.long
def test_a_study_says_each_step_once(few_scenes, tmp_path):
    lines = run("importance", few_scenes, "-o", tmp_path).stderr.splitlines()
    assert lines.count("Labelling the objects by both rules") == 1


@pytest.mark.long
def test_a_run_at_the_papers_size(abstract_scenes, tmp_path):
    counts = vcray.study_importance(abstract_scenes, tmp_path, paper_size=True).counts
    sizes = [counts[f"{part}_scenes"] for part in ("train", "val", "test", "edge")]
    assert sizes == [300, 100, 100, 5000]
