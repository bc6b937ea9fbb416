"""Predicting and evaluating with a trained model."""

import math
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import save_file
from scipy.special import logit
from sklearn.metrics import average_precision_score

import vcray
from tests.support.captions import scenes, weights, write_csv
from tests.support.commands import call, json_rows
from vcray.errors import UsageError, VcrayError
from vcray.storage.output import Output
from vcray.storage.stores import store_of


def test_a_sentence_gets_a_complexity_and_a_count_of_regions(model):
    lines = call(
        "predict", model, "a market and crowd", "a kite and sky\x1b[2J"
    ).stdout.splitlines()
    header, busy, plain = (line.split(maxsplit=2) for line in lines)
    assert header == ["prediction", "distinct_regions", "caption"]
    assert float(busy[0]) > float(plain[0]) + 0.2
    assert math.tanh(int(busy[1]) / 80) == pytest.approx(float(busy[0]), abs=0.01)
    assert plain[2] == r"a kite and sky\x1b[2J"


def test_odd_captions_are_predicted_and_long_ones_cut_and_counted(model, capsys):
    captions = ["crowd " * 10_000, "crowd " * 126, "🎉🎉", "空に飛行機", "=1+1", " "]
    *values, blank = vcray.predict(model, captions)["prediction"].to_pylist()
    assert all(0 < value < 1 for value in values)
    assert (values[0], blank) == (pytest.approx(values[1]), None)
    assert (
        "limit of 128 tokens: 1\nBlank captions, which have no prediction: 1"
        in capsys.readouterr().err
    )


def test_an_images_captions_are_averaged(model, tmp_path):
    rows = [("b.png", "a crowd"), ("a.png", "a kite"), ("b.png", "snow"), ("b.png", "")]
    table = write_csv(tmp_path / "captions.csv", ["image", "caption"], rows)
    crowd, kite, snow, _ = vcray.predict(model, input=table)["prediction"].to_pylist()
    found = vcray.predict(model, input=table, per_image=True).to_pylist()
    assert [(r["image"], r["captions"], r["prediction"]) for r in found] == [
        ("b.png", 2, pytest.approx((crowd + snow) / 2)),
        ("a.png", 1, pytest.approx(kite)),
    ]


@pytest.mark.long
def test_ray_data_predicts_from_and_to_s3_and_resumes(model, tmp_path, bucket, monkeypatch):
    rows = [(image, text) for image, _, texts in scenes(1500) for text in texts]
    local = write_csv(tmp_path / "captions.csv", ["image", "caption"], rows)
    remote, table = bucket.put_folder("model", model), bucket.put("in.csv", local.read_bytes())
    output = f"{bucket.uri}/out"

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Output, "write", interrupt)  # The driver's only write is that of the table.
        vcray.predict(remote, input=table, output=output)
    assert bucket.keys("out/_part") == ["out/_part-0.float64", "out/_part-4096.float64"]
    store_of(output).delete(f"{output}/_part-4096.float64")
    command = "predict", remote, "--input", table, "-o", output
    said = call(*command).stderr
    assert said.split()[3] == "404"
    assert all("captions" in line for line in said.splitlines()), said
    assert bucket.keys("out") == ["out/_run.json", "out/predictions.parquet"]

    stored, here = json_rows(*command), vcray.predict(model, input=local)
    assert [(row["image"], row["caption"]) for row in stored] == rows
    assert [r["prediction"] for r in stored] == pytest.approx(
        here["prediction"].to_pylist(), abs=0.02
    )
    assert call(*command).stderr == ""
    with pytest.raises(VcrayError, match="its input has changed"):
        vcray.predict(remote, "a kite", output=output)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"captions": "a", "input": "t.csv"},
        {"captions": "a", "per_image": True},
        {"captions": [1]},
    ],
)
def test_wrong_usage_is_refused(options):
    with pytest.raises(UsageError):
        vcray.predict(".", **options)


def test_evaluation_on_test_takes_its_threshold_from_val(model, dataset):
    table = pq.read_table(dataset)
    predicted = np.array(
        [
            vcray.predict(model, table["caption"].to_pylist()[start : start + 600])["prediction"]
            for start in (0, 600)
        ]
    ).ravel()
    labels, splits = table["label"].to_numpy(), table["split"].to_numpy()
    threshold = np.mean([predicted[(splits == "val") & (labels == k)].mean() for k in (0, 1)])
    known = (splits == "test") & ~np.isnan(labels)
    encoder, tfidf = vcray.evaluate(model, dataset, split="test").to_pylist()
    assert encoder["accuracy"] == pytest.approx(
        np.mean((predicted[known] > threshold) == labels[known])
    )
    assert encoder["average_precision"] == pytest.approx(
        average_precision_score(labels[known], predicted[known])
    )
    assert (encoder["captions"], tfidf["model"], tfidf["pearson"] > 0.6) == (300, "tfidf", True)


def test_evaluation_has_a_row_for_each_domain_and_warns_of_another_data_set(model, data, tmp_path):
    rows = vcray.split(data / "reference.csv", data / "coco-mini", tmp_path).table.to_pylist()
    done = call("evaluate", model, tmp_path, "--split", "test")
    food = sum("food" in row["domains"] and row["split"] == "test" for row in rows)
    assert ["food", str(food)] in [line.split()[:2] for line in done.stdout.splitlines()]
    assert "another data set" in done.stderr
    assert len(vcray.evaluate(model, tmp_path)) == 2 * 13


def test_a_model_that_has_changed_since_the_last_call_is_read_again(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    before = vcray.predict(folder, "a crowd")["prediction"][0].as_py()
    changed = weights(folder)
    changed["classifier.bias"] = changed["classifier.bias"] + 1
    save_file(changed, tmp_path / "new", {"format": "pt"})
    (tmp_path / "new").replace(folder / "model.safetensors")
    after = vcray.predict(folder, "a crowd")["prediction"][0].as_py()
    assert logit(after) == pytest.approx(logit(before) + 1, abs=1e-4)
