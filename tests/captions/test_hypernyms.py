import json

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vcray
from tests.support.captions import write_csv
from tests.support.commands import call, json_rows, run
from vcray.captions.hypernyms import replace, wordnet
from vcray.captions.hypernyms.masking import Masking
from vcray.captions.hypernyms.tagger import tag, tokens_of
from vcray.pipelines.captions import masking

pytestmark = pytest.mark.usefixtures("data")

EXAMPLE = "Shelves of stuffed animals of various color and shapes."
TABLE_5 = {
    "object": "NN NNP",
    "objects": "NNS NNPS",
    "act": "VB VBP",
    "acted": "VBD VBN",
    "acting": "VBG",
    "acts": "VBZ",
    "plain": "JJ",
    "plainer": "JJR RBR",
    "plainest": "JJS RBS",
    "plainly": "RB",
}
PIECES = [
    "a",
    "An",
    "dog",
    "hot",
    "isn't",
    "ran",
    "very",
    "gonna",
    "U.S.",
    "é",
    "🐶",
    *" \n.,\"'\u2019(",
]


@pytest.fixture(scope="module")
def captions(data):
    content = json.loads((data / "coco-mini/annotations/captions_train2017.json").read_text())
    return [annotation["caption"] for annotation in content["annotations"]]


def test_the_papers_example_comes_out_as_printed():
    printed = call("hypernymize", EXAMPLE, "two\nlines", "--level", 4).stdout.splitlines()
    assert printed == ["objects of plain objects of plain object and objects.", r"two\nobjects"]
    assert vcray.hypernymize(EXAMPLE, level=0) == EXAMPLE


def test_the_tags_are_those_of_nltk(captions):
    for caption in captions:
        theirs = [pair for pair in nltk.pos_tag(tokens_of(caption)) if pair[0] not in {"``", "''"}]
        assert [(word.text, word.tag) for word in tag(caption)] == theirs


@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_each_level_is_table_5_over_nltks_tags(level, captions):
    parts = ("NN", "VB", "JJ", "RB")[:level]
    words = {t: word for word, tags in TABLE_5.items() for t in tags.split() if t[:2] in parts}
    plain = [text for text in captions if text.strip().removesuffix(".").replace(" ", "").isalpha()]
    plain += ["the taller man runs most quickly and more often than the oldest Americans"]
    for caption, masked in zip(plain, vcray.hypernymize(plain, level=level), strict=True):
        tagged = nltk.pos_tag(nltk.NLTKWordTokenizer().tokenize(caption))
        assert "".join(masked.split()) == "".join(words.get(t, word) for word, t in tagged)
    assert len(plain) > 500


@pytest.mark.parametrize(
    ("caption", "masked"),
    [
        (
            "A man with a kite. The cat (a tabby) waits!",
            "A object with a object. The object (a object) acts!",
        ),
        ('The sign says "open",  in red', 'The object acts "plain",  in plain'),
        ("The dog\u2019s bowl isn't full", "The object\u2019s object acts plainly plain"),
        ("", ""),
    ],
)
def test_punctuation_and_spacing_stay(caption, masked):
    assert vcray.hypernymize(caption) == masked


@pytest.mark.parametrize(
    ("caption", "depth", "masked"),
    [
        ("a poodle", 1, "a dog"),
        ("A poodle", 3, "An animal"),
        ("a poodle", 20, "an entity"),
        ("Two poodles chased an owl.", 1, "Two dogs pursued a bird of prey."),
        ("two owls are sprinting", 1, "two birds of prey are running"),
        ("the poodle sprinted", 1, "the dog ran"),
        ("a hot dog and a blorft", 1, "a sandwich and an object"),
    ],
)
def test_wordnet_gives_a_hypernym_in_the_right_inflection(caption, depth, masked):
    assert vcray.hypernymize(caption, level=2, hypernyms="wordnet", depth=depth) == masked


@pytest.mark.parametrize(
    ("word", "tag", "base", "base_tag"),
    [
        ("saw", "VBD", "see", "VB"),
        ("bound", "VBD", "bind", "VB"),
        ("oxen", "NNS", "ox", "NN"),
        ("bars", "NNS", "bar", "NN"),
        ("teens", "NNS", "teen", "NN"),
    ],
)
def test_an_inflected_word_that_is_also_a_base_form_goes_by_its_tag(word, tag, base, base_tag):
    part = tag[0].lower()
    assert wordnet._lemma(word, tag, part) == base
    assert wordnet._lemma(word, base_tag, part) == word


@given(
    st.lists(st.sampled_from([*PIECES, " ", " ", "hot dog"])).map("".join) | st.text(),
    st.builds(Masking, st.integers(0, 4), st.sampled_from(["placeholders", "wordnet"])),
)
def test_word_by_word_is_the_masked_caption(caption, how):
    pieces, (whole,) = replace.word_by_word(caption, how), replace.hypernymize(caption, [how])
    assert len(pieces) == len(caption.split())
    assert " ".join(pieces).split() == whole.split()


def test_a_mark_after_a_compound_stays_with_its_hypernym():
    pieces = replace.word_by_word('He eats "hot dogs".', Masking(1, "wordnet"))
    assert pieces == ["He", "eats", '"sandwiches".', ""]


def test_a_caption_is_tagged_once_for_all_levels(monkeypatch):
    tagged = []
    monkeypatch.setattr(replace, "tag", lambda caption: tagged.append(caption) or tag(caption))
    masking.mask([EXAMPLE, "a kite", EXAMPLE], [Masking(level) for level in range(5)])
    assert tagged == [EXAMPLE, "a kite"]


def test_ray_data_masks_as_this_process_does(captions, monkeypatch, capsys):
    maskings = [Masking(0), Masking(1), Masking(4)]
    here = masking.mask(captions * 2, maskings)
    monkeypatch.setattr(masking, "FEWEST_FOR_RAY", 100)
    monkeypatch.setattr(masking, "_CAPTIONS_PER_PART", 100)
    assert masking.mask(captions * 2, maskings) == here
    assert "captions on Ray" in capsys.readouterr().err


def test_a_table_is_masked_and_missing_data_is_named(tmp_path):
    table = write_csv(tmp_path / "captions.csv", ["Caption"], [["two kites"]])
    rows = json_rows("hypernymize", "--input", table, "--level", 1)
    assert rows == [{"caption": "two kites", "masked": "two objects"}]
    bare = {"NLTK_DATA": str(tmp_path), "HOME": str(tmp_path)}
    failed = run("hypernymize", "two kites", status=1, env=bare)
    assert "Put averaged_perceptron_tagger_eng.zip" in failed.stderr
