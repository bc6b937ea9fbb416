"""Training on real Ray Train, with a small real encoder."""

import json
import re
import signal
import sys
from functools import partial

import numpy as np
import pytest
from safetensors.numpy import load_file

import vcray
from tests.support.captions import (
    MINILM,
    logged,
    record,
    same_weights,
    scenes,
    weights,
    write_tables,
)
from tests.support.cluster import needs_namespaces
from tests.support.commands import call, json_rows, run, started, wait_for
from tests.support.network import run_privately
from vcray.errors import UsageError, VcrayError

CAPTIONS = [texts[0] for *_, texts in scenes(100)]
SNAPSHOT = "_ray/vcray-train/checkpoint_manager_snapshot.json"  # Written after a checkpoint.
OURS = r"(Starting|Using) Ray|Training with|Epoch \d of 2: val loss|[\d,]+ of 1,620 captions"


def predictions(model):
    return vcray.predict(model, CAPTIONS)["prediction"].to_numpy()


def test_it_learns_and_says_only_how_it_is_going(trained, dataset):
    model, done = trained
    row = vcray.evaluate(model, dataset, split="test").to_pylist()[0]
    assert (row["pearson"] > 0.6, row["accuracy"] > 0.9) == (True, True), row
    assert re.search(r"of 1,620 captions, [\d,.]+ a second, [\d:]+ left, loss 0\.\d+", done.stderr)
    assert all(re.match(OURS, line) for line in done.stderr.splitlines()), done.stderr
    assert "Training with 1 worker" in done.stderr
    assert sorted(path.name for path in model.iterdir()) == [
        "_run.json",
        "_tensorboard",
        "_training.json",
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    ]


def test_tensorboard_reads_the_losses(model):
    epochs = json.loads((model / "_training.json").read_text())["epochs"]
    found = logged(model / "_tensorboard/train")
    losses = [pytest.approx(epoch["loss"]) for epoch in epochs]
    assert found["val_loss"] == list(zip((810, 1620), losses, strict=True))
    assert found["loss"][-1][0] == 1620


@pytest.mark.long
def test_a_callback_gets_the_checkpoints_and_a_failed_run_goes_on_from_them(
    training, model, tmp_path
):
    from ray.train import UserCallback

    class Stop(UserCallback):
        def after_report(self, run_context, metrics, checkpoint):
            checkpoint.to_directory(tmp_path / "copy")
            raise RuntimeError(f"Enough at {metrics[0]['captions']} captions")

    options = {"base_model": training[3], "epochs": 2, "learning_rate": 3e-4}
    train = partial(vcray.train, training[1], folder := tmp_path / "model", **options)
    with pytest.raises(UsageError, match=r"instance of ray\.train\.UserCallback"):
        train(callbacks=[print])
    with pytest.raises(VcrayError, match="Training failed: Enough at 16 captions"):
        train(callbacks=[Stop()], checkpoint_seconds=0)
    assert load_file(tmp_path / "copy/_checkpoint.safetensors")["step"] == 1
    assert "Going on from the checkpoint" in call(*training, "-o", folder).stderr
    assert logged(folder / "_tensorboard/train")["loss"][0][0] > 16
    assert same_weights(weights(folder), weights(model))
    assert not (folder / "_ray").exists()


@pytest.mark.long
def test_a_loss_that_is_no_number_is_not_tried_again_and_blocks_no_other_run(
    training, model, tmp_path
):
    errors = call(*training[:-1], 1e30, "-o", tmp_path, status=1).stderr
    assert errors.splitlines()[-1].endswith("Train with a lower --learning-rate.")
    assert "was lost" not in errors
    call(*training, "-o", tmp_path)
    assert same_weights(weights(tmp_path), weights(model))


def test_transformers_loads_the_model_by_itself(model):
    from transformers import pipeline

    theirs = pipeline("text-classification", str(model), device="cpu")(CAPTIONS)
    assert [row["score"] for row in theirs] == pytest.approx(predictions(model), abs=1e-5)
    assert theirs[0]["label"] == "complexity"


@needs_namespaces
def test_two_workers_agree_with_one_and_keep_to_this_machine(training, model, tmp_path):
    arguments = *training, "-o", tmp_path / "model", "--workers", 2
    errors = run_privately(*arguments, home=tmp_path / "home")
    assert "2 workers" in errors
    assert all(re.match(OURS, line) for line in errors.splitlines()), errors
    one, two = predictions(model), predictions(tmp_path / "model")
    assert np.abs(one - two).max() < 0.02 < one.std() / 5


@pytest.mark.long
def test_a_killed_run_on_s3_resumes_to_the_very_same_model(training, model, bucket):
    arguments = *training, "-o", f"{bucket.uri}/model"
    with started(*arguments, "--checkpoint-seconds", 0) as running:
        wait_for(lambda: f"model/{SNAPSHOT}" in bucket.keys("model"), 400)
        running.kill()
        wait_for(lambda: not running.family())
    with pytest.raises(VcrayError, match="has not finished"):
        predictions(f"{bucket.uri}/model")
    assert "Going on from the checkpoint" in run(*arguments).stderr
    assert bucket.get("model/model.safetensors") == (model / "model.safetensors").read_bytes()
    assert not bucket.keys("model/_ray")
    assert np.array_equal(predictions(f"{bucket.uri}/model"), predictions(model))


def test_a_finished_run_returns_at_once_and_another_is_refused(training, model, tmp_path):
    before = (model / "model.safetensors").stat().st_mtime_ns
    done = call(*training, "-o", model, "--workers", 2, "--json")
    assert (done.stderr, len(done.stdout.splitlines())) == ("", 2)
    assert "--seed was 0" in call(*training, "-o", model, "--seed", 1, status=1).stderr
    vcray.split(*write_tables(tmp_path, 50), tmp_path / "other")
    other = call("train", tmp_path / "other", *training[2:], "-o", model, status=1)
    assert "its data set has changed" in other.stderr
    assert (model / "model.safetensors").stat().st_mtime_ns == before


def test_bad_inputs_are_refused_before_anything_is_written(dataset, model, tmp_path):
    for inputs, base_model, cause in [
        (tmp_path, MINILM, "is not a run.s folder"),
        (dataset, "./missing", "There is nothing at"),
        (dataset, str(dataset), "Cannot load"),
    ]:
        with pytest.raises(VcrayError, match=cause):
            vcray.train(inputs, tmp_path / "model", base_model=base_model)
    assert not (tmp_path / "model").exists()
    with pytest.raises(VcrayError, match="would replace the base model"):
        vcray.train(dataset, model, base_model=str(model), overwrite=True)


def test_without_the_extra_the_install_command_is_named(dataset, tmp_path):
    program = "import sys; sys.modules['torch'] = None; from vcray.cli import main; main()"
    bare = {"command": [sys.executable, "-c", program]}
    done = run("train", dataset, "-o", tmp_path / "model", status=1, **bare)
    assert "pip install '.[text]'" in done.stderr
    run("split", *write_tables(tmp_path, 40), "-o", tmp_path / "set", **bare)


@pytest.mark.long
def test_a_worker_that_dies_is_replaced_and_ctrl_c_exits_130(training, model, tmp_path):
    arguments, checkpoint = (*training, "-o", tmp_path), tmp_path / SNAPSHOT
    with started(*arguments, "--checkpoint-seconds", 0) as running:
        wait_for(checkpoint.exists, 400)
        running.send_signal(signal.SIGINT)
        assert "Traceback" not in running.communicate()[1]
        assert running.returncode == 130
    stamp = checkpoint.stat().st_mtime_ns
    with started(*arguments, "--checkpoint-seconds", 0) as running:
        wait_for(lambda: checkpoint.stat().st_mtime_ns != stamp, 400)
        (worker,) = [p for p in running.family() if "RayTrainWorker" in " ".join(p.cmdline())]
        worker.kill()
        errors = running.communicate()[1]
    assert running.returncode == 0, errors
    assert "A worker was lost. Going on from the checkpoint" in errors
    assert same_weights(weights(tmp_path), weights(model))


@pytest.mark.long
def test_a_classifier_learns_real_captions(data, tmp_path):
    paper = data / "coco-paper"
    vcray.split(paper / "scores.csv", paper, tmp_path / "set")
    result = vcray.train(tmp_path / "set", tmp_path / "m", task="classification", base_model=MINILM)
    row = json_rows("evaluate", tmp_path / "m", tmp_path / "set")[0]
    assert row["accuracy"] == pytest.approx(result.best.accuracy, abs=0.01)
    assert row["accuracy"] > row["baseline_accuracy"] + 0.2
    assert record(tmp_path / "m")["counts"]["captions"] < 5000
    assert vcray.predict(tmp_path / "m", "a kite").column_names == ["caption", "prediction"]
