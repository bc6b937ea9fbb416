"""The kinds of object that scenes can hold, and the terms by which a sentence mentions them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

_WORD = re.compile(r"[^\W\d_]+")


class Kind(NamedTuple):
    """A kind of object, such as a dog. The paper calls it an instance."""

    name: str
    category: str
    senses: tuple[str, ...]
    """Its WordNet 3.0 synsets. Mike and Jenny have none: a proper name is like nothing else."""
    names: tuple[str, ...]
    """Terms that mean this object and no other, in the singular."""
    hypernyms: tuple[str, ...]
    """Terms that people use for it and for other things too."""


class Meaning(NamedTuple):
    """The kinds that a term is the name of, and those that it is a near hypernym of."""

    names: set[int]
    covers: set[int]


def category(name: str, hypernyms: str, *rows: tuple[str, str, str, str]) -> list[Kind]:
    """Each row is a kind's name, senses, other names and near hypernyms, as lists with commas."""
    return [
        Kind(kind, name, _split(senses), _split(f"{kind}, {others}"), _split(f"{own}, {hypernyms}"))
        for kind, senses, others, own in rows
    ]


class Vocabulary:
    """A kind's number is its place in `kinds`. Stored models rely on it, so it never changes.

    `unrelated` lists phrases that hold an object's name and mean something else, as "bus stop".
    """

    def __init__(self, kinds: list[Kind], people: tuple[str, ...], unrelated: str = "") -> None:
        self.kinds = kinds
        self.names = tuple(kind.name for kind in kinds)
        self.categories = tuple(dict.fromkeys(kind.category for kind in kinds))
        self.category_of = np.array([self.categories.index(kind.category) for kind in kinds])
        self.people = tuple(map(self.names.index, people))
        self.lexicon = _lexicon(kinds, _split(unrelated))
        self._openers = {term.split()[0] for term in self.lexicon if " " in term}
        self._most_words = max(len(term.split()) for term in self.lexicon)

    def terms_of(self, sentence: str) -> Iterator[str]:
        """Its words, but the longest name at each place, so that a hot dog is no dog."""
        words, at = _words(sentence), 0
        while at < len(words):
            term, length = words[at], 1
            if term in self._openers:
                for count in range(2, min(self._most_words, len(words) - at) + 1):
                    if (phrase := " ".join(words[at : at + count])) in self.lexicon:
                        term, length = phrase, count
            yield term
            at += length

    def named_in(self, sentences: Iterable[str]) -> list[int]:
        """The kinds that any of the sentences calls by a name of their own."""
        terms = {term for sentence in sentences for term in self.terms_of(sentence)}
        return sorted({n for term in terms & self.lexicon.keys() for n in self.lexicon[term].names})

    def kind_called(self, label: str) -> int:
        """The kind that has this label among its names, or -1."""
        meaning = self.lexicon.get(" ".join(_words(label)))
        return min(meaning.names) if meaning and meaning.names else -1


def _split(terms: str) -> tuple[str, ...]:
    return tuple(term.strip() for term in terms.split(",") if term.strip())


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word != "s"]  # As in "chef's hat".


def _singular_and_plural(term: str) -> Iterable[str]:
    singular = " ".join(_words(term))
    if singular.endswith("s"):
        return (singular,)
    if re.search("[^aeiou]y$", singular):
        return singular, singular + "s", singular[:-1] + "ies"
    return singular, singular + ("es" if singular.endswith(("x", "ch", "sh")) else "s")


def _lexicon(kinds: list[Kind], unrelated: Iterable[str]) -> dict[str, Meaning]:
    lexicon: dict[str, Meaning] = defaultdict(lambda: Meaning(set(), set()))
    for phrase in unrelated:
        lexicon |= {term: Meaning(set(), set()) for term in _singular_and_plural(phrase)}
    names = {name for kind in kinds for name in kind.names}
    for number, kind in enumerate(kinds):
        for name in kind.names:
            for term in _singular_and_plural(name):
                lexicon[term].names.add(number)
        for hypernym in kind.hypernyms:
            # A balloon may be either kind, but balloons are the toy.
            for term in set(_singular_and_plural(hypernym)) - (names - {hypernym}):
                lexicon[term].covers.add(number)
    return dict(lexicon)
