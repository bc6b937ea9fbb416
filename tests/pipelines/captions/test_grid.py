"""The grid on real Ray Tune, with a small real encoder."""

import contextlib
import io
import re
import shutil
import signal
from itertools import product

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

import vcray
from tests.support.captions import MINILM, logged, record, same_weights, weights
from tests.support.cluster import Cluster, needs_namespaces
from tests.support.commands import call, json_rows, run, started, wait_for
from tests.support.grid_fixtures import CELLS
from tests.support.network import run_privately
from vcray.captions.settings import TrainSettings
from vcray.captions.training.loop import fit
from vcray.errors import UsageError, VcrayError
from vcray.pipelines.captions.inputs import Dataset
from vcray.pipelines.captions.train import prepare

CELL = ("task", "trained_on", "level", "seed")
FOUR = ["--task", "regression", "--domain", "all", "--domain", "person", "--level", 0, "--level", 4]


def rows(source, **wanted):
    every = pq.read_table(source).to_pylist()
    return [row for row in every if wanted.items() <= row.items()]


def starts(source):
    """When each trained cell's trial started."""
    return {tuple(r[name] for name in CELL): r["started"] for r in rows(source, error=None)}


def of_four(source):
    return [row for row in rows(source, task="regression") if row["trained_on"] != "food"]


def weights_by_train(dataset, model, folder):
    """What `train` makes of a kept model's settings."""
    model, training = prepare(Dataset.read(dataset), TrainSettings(**record(model)["settings"]))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        fit(training, torch.device("cpu"))
    finally:
        torch.set_num_threads(threads)
    model.save(folder)
    return weights(folder), training


def test_each_model_has_a_row_for_each_domain_and_split(gridded, mini_dataset):
    folder, done = gridded
    captions = rows(mini_dataset / "captions.parquet")
    domains = {"all", *(name for row in captions for name in row["domains"])}
    found = rows(folder / "results.parquet", model="encoder")
    assert sorted(
        (r["task"], r["trained_on"], r["level"], r["evaluated_on"], r["split"]) for r in found
    ) == sorted(
        product(
            ["regression", "classification"],
            ["all", "person", "food"],
            [0, 4],
            domains,
            ["val", "test"],
        )
    )
    for row in found:
        assert row["captions"] == sum(
            caption["split"] == row["split"]
            and row["evaluated_on"] in {"all", *caption["domains"]}
            and (row["task"] == "regression" or caption["label"] is not None)
            for caption in captions
        )
    ours = r"Using Ray for 10 of 10 trials|Running trials, up to 2 at|[\d,]+ of [\d,]+ captions"
    assert all(re.match(ours, line) for line in done.stderr.splitlines()), done.stderr
    assert "Trained: 10 of 12 cells" in done.stdout


def test_a_domain_of_one_class_gets_rows_with_the_reason(small_grid):
    found = rows(small_grid / "results.parquet", task="classification", trained_on="food")
    assert {(r["error"], r["loss"]) for r in found} == {
        ("only one class in the training captions", None)
    }
    assert record(small_grid)["counts"] == {"trained": 10, "failed": 0, "not_trainable": 2}


@pytest.mark.parametrize("cell", [("classification", "person", 4), ("regression", "all", 0)])
def test_a_trial_gives_the_model_of_train_and_the_rows_of_evaluate(
    cell, small_grid, mini_dataset, tmp_path
):
    model = small_grid / "models/{}-{}-level{}-seed0".format(*cell)
    expected, training = weights_by_train(mini_dataset, model, tmp_path)
    assert same_weights(weights(model), expected)
    assert (training.sample_weights is not None) == (cell[1] == "person")
    for split in ("val", "test"):
        stored = rows(
            small_grid / "results.parquet", split=split, **dict(zip(CELL, (*cell, 0), strict=True))
        )
        again = vcray.evaluate(model, mini_dataset, split=split).to_pylist()
        assert stored == [pytest.approx(row, abs=1e-4) for row in again]


def test_a_model_masks_the_captions_that_it_is_given(small_grid):
    twins = ["A dog is eating a big pizza.", "A train is crossing a long bridge."]
    plain, masked = (
        vcray.predict(small_grid / f"models/regression-all-level{n}-seed0", twins) for n in (0, 4)
    )
    assert masked["caption"].to_pylist() == twins
    assert np.ptp(masked["prediction"]) < 1e-6 < np.ptp(plain["prediction"]) / 100


def test_explain_shows_the_prediction_less_the_one_without_each_word(small_grid):
    model, caption = small_grid / "models/regression-all-level0-seed0", "a crowded market, at dusk"
    words = caption.split()
    others = [" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))]
    whole, *without = vcray.predict(model, [caption, *others])["prediction"].to_pylist()
    row, blank, long = vcray.predict(
        model, [caption, "", "sky " * 10_000], explain=True
    ).to_pylist()
    assert row["effects"] == pytest.approx([whole - each for each in without], abs=1e-6)
    assert (row["words"], blank["effects"], len(long["effects"])) == (words, [], 10_000)
    with pytest.raises(UsageError, match="leave out -o"):
        vcray.predict(model, caption, explain=True, output=small_grid / "out")

    model = small_grid / "models/regression-all-level4-seed0"
    (row,) = vcray.predict(model, "Two dogs \x1b[2J", explain=True).to_pylist()
    printed = call("predict", model, "--explain", "Two dogs \x1b[2J").stdout
    written, read, figures = (line.split() for line in printed.strip().splitlines())
    assert written == [f"{row['prediction']:.3f}", "Two", "dogs", r"\x1b[2J"]
    assert read[:2] == ["Two", "objects"]
    assert list(map(float, figures)) == pytest.approx(row["effects"], abs=6e-4)


def test_the_examples_are_the_extremes_of_val(small_grid, mini_dataset):
    val = rows(mini_dataset / "captions.parquet", split="val")
    model = small_grid / "models/regression-all-level0-seed0"
    predictions = vcray.predict(model, [row["caption"] for row in val])["prediction"].to_numpy()
    misses = np.abs(predictions - [row["target"] for row in val])
    for kind, ranks in {"highest": predictions, "lowest": -predictions, "missed": misses}.items():
        found = rows(small_grid / "examples.parquet", task="regression", level=0, kind=kind)
        first = val[ranks.argmax()]
        assert (found[0]["caption"], found[0]["image"]) == (first["caption"], first["image"])
        assert len({row["image"] for row in found}) == len(found) == 4


@pytest.mark.long
def test_a_killed_grid_on_s3_resumes_without_repeating_a_trial(
    small_grid, mini_dataset, grid_options, bucket
):
    def stored(name):
        return io.BytesIO(bucket.get(f"grid/{name}.parquet"))

    bucket.put_folder("set", mini_dataset)
    arguments = "grid", f"{bucket.uri}/set", "-o", f"{bucket.uri}/grid", *grid_options, *FOUR
    with started(*arguments, "--workers", 1) as running:
        wait_for(lambda: "grid/results.parquet" in bucket.keys("grid"), 400, pause=0.02)
        running.kill()
        wait_for(lambda: not running.family())
    done = {tuple(row[name] for name in CELL) for row in rows(stored("results"))}
    before = {cell: at for cell, at in starts(stored("trials")).items() if cell in done}
    assert 0 < len(before) < 4
    first, *others = run(*arguments, "--workers", 1).stderr.splitlines()
    assert first == f"Starting Ray for {4 - len(before)} of 4 trials"
    assert all(re.match(r"Running trials|[\d,]+ of [\d,]+ captions", line) for line in others)
    after = starts(stored("trials"))
    assert before.items() < after.items()
    assert [cell[1] for cell in sorted(after, key=after.get)] == ["all", "all", "person", "person"]
    assert rows(stored("results")) == of_four(small_grid / "results.parquet")
    assert not bucket.keys("grid/models")
    vcray.report(f"{bucket.uri}/grid")
    assert b"<svg" in bucket.get("grid/_report_files/heat-map-regression-val.svg")


@needs_namespaces
def test_trials_keep_to_this_machine_and_store_no_pickle(
    mini_dataset, grid_options, data, tmp_path
):
    cells = "--task", "regression", "--domain", "food", "--level", 0, "--seeds", 2
    arguments = "grid", mini_dataset, "-o", tmp_path / "grid", *grid_options, *cells
    errors = run_privately(*arguments, "--workers", 2, home=tmp_path / "home")
    ours = r"Starting Ray|Running trials, up to 2 at|[\d,]+ of [\d,]+ captions"
    assert all(re.match(ours, line) for line in errors.splitlines()), errors
    files = (path for path in (tmp_path / "grid").rglob("*") if path.is_file())
    assert {path.suffix for path in files if "tfevents" not in path.name} == {".json", ".parquet"}


def test_a_widened_grid_runs_only_the_new_cells_and_a_callback_sees_them(
    small_grid, mini_dataset, grid_options, tmp_path, capsys
):
    from ray.tune import Callback

    class Watcher(Callback):
        def __init__(self):
            self.losses = {}

        def on_trial_result(self, iteration, trials, trial, result, **info):
            if "val_loss" in result:
                cell = tuple(trial.config[name] for name in ("task", "domain", "level", "seed"))
                self.losses[cell] = result["val_loss"]

    options = {"base_model": grid_options[1], "epochs": 1, "learning_rate": 1e-3}
    folder = shutil.copytree(small_grid, tmp_path / "grid")
    cells = {"task": "regression", "domain": "food", "level": [0, 1], "seeds": 2}
    watcher = Watcher()
    vcray.grid(mini_dataset, folder, **options, **cells, workers=1, callbacks=[watcher])
    assert "for 3 of 4 trials" in capsys.readouterr().err
    assert list(watcher.losses) == [
        ("regression", "food", *pair) for pair in ((1, 0), (0, 1), (1, 1))
    ]
    for cell, loss in watcher.losses.items():
        found = logged(folder / "_tensorboard/{}-{}-level{}-seed{}".format(*cell))
        assert found["val_loss"][-1][1] == pytest.approx(loss)
    before, after = (starts(each / "trials.parquet") for each in (small_grid, folder))
    assert before.items() < after.items()
    assert {cell[2:] for cell in after.keys() - before} == {(0, 1), (1, 0), (1, 1)}
    wanted = {"task": "regression", "trained_on": "food", "level": 0, "evaluated_on": "all"}
    losses = rows(folder / "results.parquet", **wanted, split="val")
    assert [(r["model"], r["seed"]) for r in losses] == [
        ("encoder", 0),
        ("tfidf", 0),
        ("encoder", 1),
    ]
    assert losses[0]["loss"] != losses[2]["loss"]
    assert record(folder)["settings"]["level"] == [0, 1, 4]


@pytest.mark.long
def test_a_failed_trial_ends_no_other_and_is_tried_again(mini_dataset, grid_options, tmp_path):
    dataset, folder = shutil.copytree(mini_dataset, tmp_path / "set"), tmp_path / "grid"
    table = pq.read_table(dataset / "captions.parquet")
    spoilt = [
        row | {"target": np.inf}
        if row["split"] == "train" and row["domains"] == ["animal"]
        else row
        for row in table.to_pylist()
    ]
    pq.write_table(pa.Table.from_pylist(spoilt, table.schema), dataset / "captions.parquet")
    cells = "--task", "regression", "--level", 0, "--domain", "animal", "--domain", "food"
    arguments = "grid", dataset, "-o", folder, *grid_options, *cells, "--workers", 1
    assert "Failed, which the same command tries again: 1" in run(*arguments, status=1).stdout
    animal, food = rows(
        folder / "results.parquet", model="encoder", evaluated_on="all", split="val"
    )
    assert animal["error"].startswith("trial failed: The loss is no longer a number")
    assert (food["error"], food["loss"] > 0) == (None, True)
    states = {row["trained_on"]: row["state"] for row in json_rows(*arguments, "--dry-run")}
    assert states == {"animal": "to do", "food": "done"}


def test_a_finished_grid_returns_at_once_and_another_is_refused(
    small_grid, mini_dataset, grid_options
):
    arguments = "grid", mini_dataset, "-o", small_grid, *grid_options, *CELLS
    before = (small_grid / "_run.json").stat().st_mtime_ns
    done = call(*arguments, "--json")
    assert (done.stderr, len(done.stdout.splitlines())) == (
        "",
        len(rows(small_grid / "results.parquet")),
    )
    assert (
        "--hypernyms was placeholders"
        in call(*arguments, "--hypernyms", "wordnet", status=1).stderr
    )
    assert (small_grid / "_run.json").stat().st_mtime_ns == before


def test_overwriting_removes_only_what_vcray_wrote(small_grid, mini_dataset, tmp_path):
    folder = shutil.copytree(small_grid, tmp_path / "grid", ignore=shutil.ignore_patterns("_rep*"))
    (notes := folder / "models/regression-all-level0-seed0/notes.txt").write_text("mine")
    cell = {"task": "classification", "domain": "food", "level": 2}  # No trial, so no Ray.
    result = vcray.grid(mini_dataset, folder, overwrite=True, **cell)
    assert set(result.results["level"].to_pylist()) == {2}
    assert [path for path in (folder / "models").rglob("*") if path.is_file()] == [notes]
    with open(vcray.report(folder)) as page:
        assert "Classification on food: only one class" in page.read()


def test_a_dry_run_lists_130_trials_from_the_largest_and_writes_nothing(mini_dataset, tmp_path):
    plan = json_rows("grid", mini_dataset, "-o", tmp_path / "grid", "--dry-run")
    assert len({tuple(row[name] for name in CELL) for row in plan}) == len(plan) == 130
    passes = [row["captions"] * row["epochs"] for row in plan]
    assert passes == sorted(passes, reverse=True)
    assert plan[0]["captions"] == len(rows(mini_dataset / "captions.parquet", split="train"))
    assert {row["state"].partition(":")[0] for row in plan} == {
        "to do",
        "too few training captions",
        "only one class in the training captions",
    }
    assert not (tmp_path / "grid").exists()


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"domain": "fod"}, "--domain is 'fod', but the data set has: all, .*food"),
        ({"level": [0, 5]}, "--level is 5"),
        ({"gpus_per_trial": 0}, "--gpus-per-trial is 0"),
        ({"depth": 2}, "goes with --hypernyms wordnet"),
        ({"base_model": "./missing"}, "There is nothing at"),
    ],
)
def test_wrong_settings_are_refused_before_anything_is_written(
    wrong, cause, mini_dataset, tmp_path
):
    with pytest.raises(VcrayError, match=cause):
        vcray.grid(mini_dataset, tmp_path / "grid", **wrong)
    assert not (tmp_path / "grid").exists()


def test_train_refuses_a_domain_of_one_class(mini_dataset, tmp_path):
    with pytest.raises(VcrayError, match=r"Cannot train classification on food .*only one class"):
        vcray.train(mini_dataset, tmp_path / "model", task="classification", domain="food")


@pytest.mark.long
def test_ctrl_c_exits_130_and_a_trial_that_keeps_dying_gets_a_row(
    mini_dataset, grid_options, tmp_path
):
    arguments = "grid", mini_dataset, "-o", tmp_path, *grid_options, *FOUR, "--workers", 1
    with started(*arguments) as running:
        wait_for((tmp_path / "results.parquet").exists, 400, pause=0.02)
        running.send_signal(signal.SIGINT)
        assert "Traceback" not in running.communicate()[1]
        assert running.returncode == 130

    def kill_trials():
        for process in running.family():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[:1] == ["ray::ImplicitFunc.train"]:
                    process.kill()
        return rows(tmp_path / "trials.parquet", error="trial failed: its process died")

    with started(*arguments) as running:
        wait_for(kill_trials, 500)
        output, errors = running.communicate()
    assert (running.returncode, "Trained: 3 of 4 cells" in output) == (1, True), errors


@pytest.mark.long
@needs_namespaces
def test_trials_share_a_gpu_on_a_node_that_sees_only_the_output(
    small_grid, mini_dataset, grid_options, data, tmp_path
):
    """The GPU is only in Ray's books, so the figures are those of a CPU."""
    (private := tmp_path / "private").mkdir()
    with Cluster(hidden=[mini_dataset, grid_options[1], private, data]) as cluster:
        cluster.add_node(cpus=1, gpus=1, env={"CUDA_VISIBLE_DEVICES": "0"})
        options = *grid_options, *FOUR, "--gpus-per-trial", 0.5, "--keep-weights"
        refused = run("grid", mini_dataset, "-o", private, *options, env=cluster.env, status=1)
        done = run("grid", mini_dataset, "-o", tmp_path / "grid", *options, env=cluster.env)
    assert ("is not shared" in refused.stderr, list(private.iterdir())) == (True, [])
    assert "with 0.5 GPU each" in done.stderr
    assert rows(tmp_path / "grid/results.parquet") == of_four(small_grid / "results.parquet")
    assert len(list(tmp_path.glob("grid/models/*/model.safetensors"))) == 4


@pytest.mark.long
def test_train_and_predict_on_ray_apply_wordnets_masking(mini_dataset, tmp_path):
    masking = "--level", 1, "--hypernyms", "wordnet", "--domain", "animal"
    run("train", mini_dataset, "-o", tmp_path / "model", "--base-model", MINILM, *masking)
    captions = ["a poodle on a sofa", "a corgi on a sofa", "an owl on a sofa"]
    table = vcray.predict(tmp_path / "model", captions, output=tmp_path / "out")
    poodle, corgi, owl = table["prediction"].to_pylist()
    assert abs(poodle - corgi) < 1e-6 < abs(poodle - owl) / 100
    row = vcray.evaluate(tmp_path / "model", mini_dataset).to_pylist()[0]
    assert (row["trained_on"], row["level"]) == ("animal", 1)
