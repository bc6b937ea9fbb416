"""A noun's or a verb's real hypernym, which section 7.2 proposes in place of Table 5."""

from functools import cache, lru_cache
from typing import Any

from lemminflect import getInflection
from lemminflect.core.InflectionRules import InflectionRules
from nltk.corpus import wordnet

from vcray.captions.hypernyms.tagger import Word
from vcray.system import nltk_data

_PARTS = {"NN": "n", "VB": "v"}  # Adjectives and adverbs have no hypernyms.
_AUXILIARIES = {"be", "have", "do"}
_VISIBLE = {f"noun.{kind}" for kind in ("animal", "artifact", "body", "food", "object", "plant")}
_VISIBLE_ODDS = 5  # In a caption, a table is furniture, though WordNet's texts mean a chart.
_REGULAR_VERB = ("VBZ", "VBD", "VBG")


@lru_cache(maxsize=1 << 16)
def hypernym(word: str, tag: str, depth: int) -> str | None:
    """`depth` steps above a word in lower case, or as far as there are. None if it is unknown."""
    if not (part := _PARTS.get(tag[:2])):
        return None
    lemma = _lemma(word, tag, part)
    if part == "v" and (word.startswith("'") or lemma in _AUXILIARIES):
        return word
    if not lemma:
        return None
    start = sense = _sense(lemma, part)
    for _ in range(depth):
        sense = min(sense.hypernyms() + sense.instance_hypernyms(), key=_rank, default=sense)
    if sense == start:
        return word
    names = [name for name in sense.lemma_names() if name.lower() != lemma]
    return _inflect([*names, lemma][0].split("_"), tag)


def with_compounds(words: list[Word]) -> list[Word]:
    """Two words that name a made thing or a food are one noun, so a hot dog is no canine."""
    joined: list[Word] = []
    for word in words:
        if joined and word.tag.startswith("NN") and joined[-1].end + 1 == word.start:
            pair = Word(f"{joined[-1].text} {word.text}", word.tag, joined[-1].start)
            if joined[-1].tag[:2] in {"NN", "JJ", "VB"} and _is_thing(pair.text.lower(), word.tag):
                joined[-1] = pair
                continue
        joined.append(word)
    return joined


@lru_cache(maxsize=1 << 16)
def _is_thing(pair: str, tag: str) -> bool:
    lemma = _lemma(pair, tag, "n")
    return lemma is not None and _sense(lemma, "n").lexname() in {"noun.artifact", "noun.food"}


def _lemma(word: str, tag: str, part: str) -> str | None:
    """The word's base form. Tagged as a past tense, saw is a form of see."""
    _require()
    word = word.replace(" ", "_")
    lemma: str | None = wordnet.morphy(word, part)
    if lemma != word or tag in {"NN", "NNP", "VB", "VBP"}:
        return lemma
    # `morphy` stops at a word that WordNet has, but `synsets` adds the senses of its base form.
    senses = [[name.lower() for name in s.lemma_names()] for s in wordnet.synsets(word, part)]
    names = [name for sense in senses if word not in sense for name in sense]
    return max(names, key=lambda n: (names.count(n), word.startswith(n[:-1])), default=word)


def _sense(lemma: str, part: str) -> Any:
    return max(wordnet.lemmas(lemma, part), key=_likelihood).synset()


def _likelihood(lemma: Any) -> int:
    odds = _VISIBLE_ODDS if lemma.synset().lexname() in _VISIBLE else 1
    return int(lemma.count() + 1) * odds


def _rank(sense: Any) -> tuple[int, str]:
    """Of several hypernyms, the most used. NLTK's own order changes from process to process."""
    return -sum(lemma.count() for lemma in sense.lemmas()), sense.name()


def _inflect(words: list[str], tag: str) -> str:
    """The head of a phrase: motor vehicles, pieces of furniture, takes in."""
    if tag in {"NNS", "NNPS"}:
        head = words.index("of") - 1 if "of" in words else -1
        known = getInflection(words[head], "NNS", inflect_oov=False)
        words[head] = (known or InflectionRules.buildRegNoun(words[head]))[0]
    elif tag in {*_REGULAR_VERB, "VBN"}:
        known = getInflection(words[0], tag, inflect_oov=False)
        regular = dict(zip(_REGULAR_VERB, InflectionRules.buildRegVerb(words[0]), strict=True))
        words[0] = known[0] if known else regular.get(tag, regular["VBD"])
    return " ".join(words)


@cache
def _require() -> None:
    nltk_data.require(nltk_data.WORDNET)
