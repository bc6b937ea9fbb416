import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from tests.support.importance import scenes_of
from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.errors import VcrayError
from vcray.importance.agreement import agreement
from vcray.importance.baselines import baselines
from vcray.importance.clip_art.objects import VOCABULARY
from vcray.importance.intervals import Bootstrap, judge
from vcray.importance.labels import Labelled, Prediction
from vcray.importance.methods import compare_methods
from vcray.importance.model import ImportanceModel
from vcray.importance.occurrence import soft_occurrence
from vcray.importance.scenes import DescribedScene, Sentences
from vcray.importance.settings import ImportanceSettings
from vcray.importance.split import split_by_class
from vcray.importance.study import run_study

MIKE, CAT, DOG, OWL = "hb0_0s.png", "a_1s.png", "a_2s.png", "a_4s.png"


@pytest.fixture(scope="module")
def small(few_scenes):
    data = AbstractScenes(few_scenes)
    truth = Labelled(
        data.scenes, soft_occurrence(data.scenes, data.sentences, ["strict"])["strict"], 0.5
    )
    split = split_by_class(data.scenes, data.sentences, ImportanceSettings())
    return truth, split, compare_methods(truth, split, seed=0)


def test_the_baselines_follow_the_paper():
    occurrence = np.array([0.1, 0.5, 1.0, 0.1, 0.5, 0.4, 0.1, 0.0, 0.4])
    train = Labelled(scenes_of(*[[MIKE, CAT, DOG]] * 3), occurrence, 0.45)
    said = baselines(train, scenes_of([MIKE, CAT, DOG, OWL]))
    assert {name: prediction.important.tolist() for name, prediction in said.items()} == {
        "never": [False, False, False, False],
        "people": [True, False, False, False],
        "category": [False, True, True, True],
        "instance": [False, True, False, False],  # By how often, not by the mean.
    }
    np.testing.assert_allclose(said["instance"].score, [0.1, 1 / 3, 0.6, occurrence.mean()])


@pytest.mark.parametrize("paper_size", [False, True])
def test_no_class_is_in_two_splits(abstract_scenes, paper_size):
    data = AbstractScenes(abstract_scenes)
    split = split_by_class(data.scenes, data.sentences, ImportanceSettings(paper_size=paper_size))
    train, val, test, edges = (set(data.scenes.classes[part]) for part in split)
    assert not val & test
    assert not (train | edges) & (val | test)
    sizes = [len(set(part)) for part in split]
    assert sizes == ([300, 100, 100, 5000] if paper_size else [7000, 998, 1995, 7000])


@pytest.mark.parametrize(
    ("count", "paper_size", "message"), [(9, False, "There are 9"), (50, True, "35, 5 and 10")]
)
def test_too_few_scenes_are_refused(count, paper_size, message):
    sentences = Sentences(np.arange(count), ["cat"] * count)
    with pytest.raises(VcrayError, match=message):
        split_by_class(
            scenes_of(*[[CAT]] * count), sentences, ImportanceSettings(paper_size=paper_size)
        )


def test_nothing_is_learned_from_test(small):
    truth, split, first = small
    occurrence, rows = truth.occurrence.copy(), truth.scenes.objects_of(split.test)
    occurrence[rows] = 1 - occurrence[rows]
    second = compare_methods(truth._replace(occurrence=occurrence), split, seed=0)

    assert second.model.to_bytes() == first.model.to_bytes()
    for before, after in zip(first.results, second.results, strict=True):
        assert (before == after) == (before["split"] == "val")
    for before, after in zip(first.crfs, second.crfs, strict=True):
        assert before | {"exact_accuracy": None} == after | {"exact_accuracy": None}


def test_labels_that_are_all_alike_are_refused_under_the_chosen_rule_alone(small):
    truth, split, _ = small
    sentences = Sentences(np.arange(300), ["So."] * 300)
    with pytest.raises(VcrayError, match="No object of the training scenes is important"):
        run_study(truth.scenes, sentences, [], split, ImportanceSettings(), 1, id)
    alike = compare_methods(truth._replace(occurrence=truth.occurrence * 0), split, seed=0)
    assert {row["accuracy"] for row in alike.results if row["method"] != "people"} == {1}


def test_a_stored_model_says_the_same(small):
    truth, _, comparison = small
    stored = ImportanceModel.from_bytes(comparison.model.to_bytes(), "model")
    np.testing.assert_array_equal(stored.estimate(truth.scenes), comparison.estimate)


def test_a_model_of_format_1_says_what_it_said_in_0_1_0():
    content = Path(__file__).with_name("model_format_1.json.gz").read_bytes()
    scenes = scenes_of(
        [
            ("s_3s.png", 450, 30, 2, 0),
            ("hb1_12s.png", 150, 250, 0, 0),
            ("t_4s.png", 240, 290, 0, 0),
            ("hb0_3s.png", 380, 260, 1, 1),
        ]
    )
    scores = [0.52269503423, 0.50815079766, 0.50073749370, 0.51882994717]
    probabilities = [0.54136561291, 0.51296696360, 0.51068759716, 0.50631159311]
    estimate = ImportanceModel.from_bytes(content, "model").estimate(scenes)
    np.testing.assert_allclose(estimate, [scores, probabilities], rtol=1e-9)


def test_a_damaged_or_newer_model_is_refused(small):
    content = small[2].model.to_bytes()
    for damaged in (
        b"",
        content[:-99],
        content[:999] + b"x" + content[1000:],
        gzip.compress(b"[]"),
    ):
        with pytest.raises(VcrayError, match="model is damaged"):
            ImportanceModel.from_bytes(damaged, "model")
    with pytest.raises(VcrayError, match="newer vcray"):
        ImportanceModel.from_bytes(
            gzip.compress(json.dumps({"format_version": 3}).encode()), "model"
        )


def test_figures_equal_scikit_learns_and_intervals_scipys():
    random = np.random.default_rng(0)
    classes = np.repeat(np.arange(100), 10)
    truth = Labelled(None, random.random(1000), 0.7)
    # Whole classes are right or wrong together, so resampling objects would be far too narrow.
    ours, theirs = (
        Prediction(truth.important ^ (random.random(100) < 0.3)[classes], random.random(1000))
        for _ in range(2)
    )
    figures = judge(truth, ours, theirs, Bootstrap(classes, 0))

    mse, to_beat = (metrics.mean_squared_error(truth.occurrence, p.score) for p in (ours, theirs))
    assert [
        figures[n] for n in ("accuracy", "balanced_accuracy", "mse", "mse_cut")
    ] == pytest.approx(
        [
            metrics.accuracy_score(truth.important, ours.important),
            metrics.balanced_accuracy_score(truth.important, ours.important),
            mse,
            1 - mse / to_beat,
        ]
    )
    gains = np.subtract(*((p.important == truth.important)[::10] * 1.0 for p in (ours, theirs)))
    interval = stats.bootstrap([gains], np.mean, method="percentile", random_state=1)
    assert (figures["accuracy_gain_low"], figures["accuracy_gain_high"]) == pytest.approx(
        interval.confidence_interval, abs=0.015
    )


def test_agreement_is_class_normalised_over_random_halves(abstract_scenes):
    # With one sentence a half: the cat is always named, and the dog in just one of the two.
    # The important class is then right 2 times in 3, and the other class never.
    texts = [["cat and dog", "cat"]] * 300 + [["owl"]]
    described = [DescribedScene(VOCABULARY.named_in(sentences), sentences) for sentences in texts]
    rows = list(agreement(described, VOCABULARY, ImportanceSettings()))
    (row,) = (row for row in rows if (row["rule"], row["curve"]) == ("strict", "sentences"))
    assert row["agreement_low"] < 1 / 3 < row["agreement_high"]
    assert row["agreement"] == pytest.approx(1 / 3, abs=0.005)
    assert list(agreement([], VOCABULARY, ImportanceSettings())) == []
