import csv
from pathlib import Path

import numpy as np
import pytest
from nltk.corpus import wordnet

from tests.support.importance import mention_by_nltk, mentions, scenes_of
from vcray.datasets.abstract_scenes import AbstractScenes
from vcray.importance.clip_art.objects import KINDS, VOCABULARY
from vcray.importance.occurrence import soft_occurrence
from vcray.importance.scenes import Sentences
from vcray.importance.settings import ImportanceSettings
from vcray.importance.wu_palmer import wu_palmer

NAMES = VOCABULARY.names


def named(sentence):
    return {NAMES[kind] for kind in np.flatnonzero(mentions([sentence], "strict"))}


@pytest.mark.parametrize(
    ("sentence", "objects"),
    [
        ("Mike eats two hot dogs.", {"Mike", "hot dog"}),
        ("The dog is hot", {"dog"}),
        ("JENNY’S puppies", {"Jenny", "dog"}),  # noqa: RUF001
        ("a chef 's hat and a baseball cap", {"chef's hat", "baseball cap"}),
        ("a baseball bat and a baseball", {"bat", "baseball"}),
        ("A hot-air balloon", {"hot-air balloon"}),
        ("She holds balloons", {"balloons"}),
        ("sun glasses in the sandboxes", {"sunglasses", "sandbox"}),
        ("behind the trees", {"pine tree", "oak tree", "apple tree"}),
        ("behind the apple trees", {"apple tree"}),
        ("The children wave", {"Mike", "Jenny"}),
        ("a catalogue, a microphone and a donkey", set()),
        ("", set()),
        ("犬 🐕 123", set()),
    ],
)
def test_the_strict_rule_finds_what_a_sentence_names(sentence, objects):
    assert named(sentence) == objects


def test_each_of_the_58_objects_is_found_by_its_name():
    assert len(set(NAMES)) == 58
    assert np.diag(mentions(NAMES, "strict")).all()


def test_soft_occurrence_is_the_mean_over_the_scenes_own_sentences():
    scenes = scenes_of(["a_1s.png", "a_2s.png"], [], ["a_2s.png"], ["a_1s.png"])
    sentences = Sentences(np.array([0, 3, 0, 1, 0, 0]), ["cat", "dog", "a cat", "cat", "dog", "."])
    np.testing.assert_equal(
        soft_occurrence(scenes, sentences, ["strict"])["strict"], [0.5, 0.25, np.nan, 0]
    )


def test_wu_palmer_equals_nltks(abstract_scenes):
    few = [wordnet.synset(sense) for kind in KINDS for sense in kind.senses]
    words = "dog person ball star food toy entity Einstein wheel water play cap tree hat"
    many = few + [sense for word in words.split() for sense in wordnet.synsets(word, "n")]
    expected = [[one.wup_similarity(other) for other in many] for one in few]
    np.testing.assert_array_equal(wu_palmer(few, many), expected)


def test_the_papers_rule_equals_nltk_called_for_each_pair_of_words(abstract_scenes):
    sentences = AbstractScenes(abstract_scenes).sentences.text[::2500]
    expected = [[mention_by_nltk(kind, text) for text in sentences] for kind in range(58)]
    np.testing.assert_array_equal(mentions(sentences, "paper"), expected)


def test_the_papers_rule_is_soft_but_not_for_proper_names_or_function_words(abstract_scenes):
    table = mentions(["food", "Mike is in it", "a microphone and a donkey"], "paper")
    food, mike, namesakes = (dict(zip(NAMES, column, strict=True)) for column in table.T)
    assert food["tent"] < 0.5 < food["ketchup"] < 1  # The paper's own example.
    assert {name for name, value in mike.items() if value} == {"Mike"}
    assert namesakes["Mike"] == namesakes["Jenny"] == 0


def test_the_default_rule_agrees_best_with_the_model_labelled_pairs(abstract_scenes):
    texts = {}
    for path in (abstract_scenes / "SimpleSentences").iterdir():
        for line in path.read_text().splitlines():
            scene, number, text = line.split("\t")
            texts[path.name, scene, number] = text
    with Path(__file__).with_name("model_labelled_pairs.csv").open() as file:
        pairs = list(csv.DictReader(file))
    sentences = [texts[pair["file"], pair["scene"], pair["sentence"]] for pair in pairs]
    kinds = [NAMES.index(pair["object"]) for pair in pairs]
    labels = np.array([pair["mentioned"] == "1" for pair in pairs])

    right = {
        rule: int(((mentions(sentences, rule)[kinds, range(200)] >= 0.5) == labels).sum())
        for rule in ("strict", "paper")
    }
    assert right == {"strict": 199, "paper": 148}
    assert ImportanceSettings().rule == max(right, key=right.get)
