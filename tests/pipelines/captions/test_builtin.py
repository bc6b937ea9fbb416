"""The caption model that ships in the package."""

import math
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

import vcray
from caption_model import data as coco
from caption_model.fitting import fit
from tests.support.captions import write_csv
from tests.support.commands import call, json_rows, run
from vcray.captions.builtin.model import WEIGHTS, BuiltinModel, shipped_model
from vcray.errors import UsageError, VcrayError

BUSY, PLAIN = "a crowded street market", "a plane in a clear sky"


def predicted(*captions):
    return vcray.predict("builtin", captions)["prediction"].to_pylist()


def test_a_market_is_more_complex_than_a_sky_with_neither_torch_nor_ray():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'ray', 'nltk']));"
        "from vcray.cli import main; main()"
    )
    done = run("predict", "builtin", BUSY, PLAIN, command=(sys.executable, "-c", script))
    header, busy, plain = (line.split(maxsplit=3) for line in done.stdout.splitlines())
    assert header == ["prediction", "distinct_regions", "perceived", "caption"]
    assert float(busy[0]) > float(plain[0]) + 0.4
    assert float(busy[2]) > float(plain[2]) + 0.15
    assert math.tanh(int(busy[1]) / 80) == pytest.approx(float(busy[0]), abs=0.01)
    assert len(WEIGHTS.read_bytes()) < 5_000_000


def test_no_word_by_itself_runs_off_the_scale():
    model = shipped_model()
    predictions = model.predict(list(model.vocabulary))
    assert 0.05 < predictions.min() < predictions.max() < 0.95


def test_case_accents_and_punctuation_change_nothing():
    first, *others = predicted("a busy cafe", "A BUSY CAFÉ.", "a  busy,\tcafe\u0301 🎉")
    assert others == pytest.approx([first] * 2, abs=1e-6)


def test_a_caption_without_a_known_word_has_no_prediction_and_is_counted(capsys):
    rows = vcray.predict("builtin", ["空に飛行機", " ", "🎉", PLAIN]).to_pylist()
    assert [row["perceived"] is row["prediction"] is None for row in rows] == [True] * 3 + [False]
    said = capsys.readouterr().err
    assert (
        "English word, which have no prediction: 2\nBlank captions, which have no prediction: 1"
        in said
    )


@given(st.lists(st.sampled_from([*BUSY.split(), "sky,", "ice-cream", "zzzq", "空"]), max_size=8))
def test_a_words_effect_is_what_leaving_it_out_changes(words):
    words = ["a", "dog", *words]
    (row,) = vcray.predict("builtin", " ".join(words), explain=True).to_pylist()
    without = predicted(*(" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))))
    assert row["words"] == words
    assert row["effects"] == pytest.approx(row["prediction"] - np.array(without), abs=1e-5)


def test_odd_captions_are_explained():
    rows = json_rows("predict", "builtin", "market", "", "空", f"{BUSY} " * 5000, "--explain")
    assert [len(row["effects"]) for row in rows] == [1, 0, 1, 20_000]
    assert rows[0]["effects"][0] == pytest.approx(rows[0]["prediction"] - shipped_model().means[0])
    assert rows[3]["prediction"] == pytest.approx(*predicted(f"{BUSY} " * 2), abs=1e-3)
    assert "crowded" in call("predict", "builtin", BUSY, "空", "--explain").stdout


def test_a_table_is_averaged_by_image_stored_and_reported(tmp_path):
    rows = [("b.png", BUSY), ("a.png", "空"), ("b.png", PLAIN), ("b.png", "")]
    table, output = write_csv(tmp_path / "in.csv", ["image", "caption"], rows), tmp_path / "out"
    command = "predict", "builtin", "--input", table, "--per-image", "-o", output
    both, neither = stored = json_rows(*command)
    each = vcray.predict("builtin", [BUSY, PLAIN])
    assert (both["captions"], neither["captions"], neither["perceived"]) == (2, 0, None)
    for name in ("prediction", "perceived"):
        assert both[name] == pytest.approx(np.mean(each[name]))
    assert pq.read_table(output).to_pylist() == stored
    assert call(*command).stderr == ""
    with pytest.raises(VcrayError, match="its input has changed"):
        vcray.predict(
            "builtin",
            input=write_csv(table, ["image", "caption"], rows[:1]),
            output=output,
            per_image=True,
        )
    call("report", output)


def test_options_of_a_cluster_are_refused(tmp_path):
    with pytest.raises(UsageError, match="runs in this process"):
        vcray.predict("builtin", BUSY, output=tmp_path, workers=2)


def test_it_tells_the_papers_classes_apart_without_having_seen_them(data):
    labels = coco.papers_labels()
    assert not coco.training_images().keys() & {*labels, *coco.photographs("coco-mini")}
    captions, ids = coco.by_caption(labels)
    assert average_precision_score(coco.values_at(labels, ids), predicted(*captions)) > 0.89


def test_perceived_follows_the_network_that_ships(data):
    """This fails if the network has changed much, and `make caption-model` has not been run."""
    files = dict(list(coco.held_out().items())[:150])
    captions, ids = coco.by_caption(files)
    truth = coco.values_at(coco.perceived(files), ids)
    found = shipped_model().predict(captions)[:, 1]
    assert np.corrcoef(found, truth)[0, 1] > 0.5
    assert found.mean() == pytest.approx(truth.mean(), abs=0.02)


def test_fitting_finds_what_words_are_worth_even_for_one_that_no_caption_has():
    chance = np.random.default_rng(0)
    vectors = chance.standard_normal((300, 130), np.float32)
    vectors[299] = vectors[0]
    vectors[:150, 0] = vectors[299, 0] = 12
    drawn = chance.integers(299, size=(3000, 8))
    captions = [" ".join(f"w{n}" for n in row) for row in drawn]
    truth = 0.2 + 0.6 * np.mean(drawn < 150, axis=1)
    few = np.where(np.arange(3000) < 500, 1 - truth, np.nan)
    words = {f"w{n}": vector for n, vector in enumerate(vectors)}
    model = fit(captions, np.arange(3000), vectors[drawn].sum(axis=1), words, truth, few)
    stored = BuiltinModel.from_bytes(model.to_bytes())
    assert stored.predict(captions) == pytest.approx(model.predict(captions), abs=0.01)
    assert np.abs(stored.predict(captions) - np.c_[truth, 1 - truth]).mean() < 0.04
    (unseen, _), (plain, _) = stored.predict(["w299 " * 8, "w200 " * 8])
    assert unseen > plain + 0.15
