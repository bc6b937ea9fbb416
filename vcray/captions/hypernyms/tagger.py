"""A caption's words, where they stand, and the tags that `nltk.pos_tag` gives them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from nltk.tag.perceptron import PerceptronTagger
from nltk.tokenize import NLTKWordTokenizer

from vcray.system import nltk_data

_TOKENIZER = NLTKWordTokenizer()
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_QUOTE = re.compile("``|''|\"")  # The tokenizer writes a double quote in one of these ways.


class Word(NamedTuple):
    """`text` stands at `start` in its caption."""

    text: str
    tag: str
    start: int

    @property
    def end(self) -> int:
        """Where what follows it starts."""
        return self.start + len(self.text)


def tokens_of(caption: str) -> list[str]:
    """As NLTK's tokenizer, which takes a caption for one sentence, but no full stop is a word's."""
    tokens: list[str] = []
    for token in _TOKENIZER.tokenize(caption.translate(_STRAIGHT)):
        ends_sentence = token[-1] == "." and "." not in token[:-1] and len(token) > 1
        tokens += (token[:-1], ".") if ends_sentence else (token,)
    return tokens


def tag(caption: str) -> list[Word]:
    """All tokens but quotation marks."""
    straight, words, at = caption.translate(_STRAIGHT), [], 0
    for token, penn in _tagger().tag(tokens_of(caption)):
        if not _QUOTE.fullmatch(token) and (start := straight.find(token, at)) >= 0:
            words.append(Word(token, penn, start))
            at = start + len(token)
    return words


@cache
def _tagger() -> Any:
    nltk_data.require(nltk_data.TAGGER)
    tagger = PerceptronTagger()
    tagger.model = _Perceptron(tagger.model.weights, tagger.model.classes)
    return tagger


class _Perceptron:
    """NLTK's weights as a matrix. The sums are the same to the bit, in a fraction of the time."""

    def __init__(self, weights: dict[str, dict[str, float]], tags: Iterable[str]) -> None:
        self._tags = sorted(tags, reverse=True)  # NLTK gives a tie to the last in the alphabet.
        self._rows = {feature: row for row, feature in enumerate(weights, 1)}
        self._weights = np.zeros((len(weights) + 1, len(self._tags)))
        columns = {tag: column for column, tag in enumerate(self._tags)}
        for row, by_tag in zip(self._weights[1:], weights.values(), strict=True):
            for tag, weight in by_tag.items():
                row[columns[tag]] = weight

    def predict(self, features: Iterable[str], _with_confidence: bool) -> tuple[str, None]:
        rows = [self._rows.get(feature, 0) for feature in features]
        return self._tags[np.add.reduce(self._weights.take(rows, 0)).argmax()], None
