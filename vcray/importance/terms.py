"""A sentence as terms: its words, with a name of several words, such as "hot dog", as one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vcray.importance.objects import KINDS

_WORD = re.compile(r"[^\W\d_]+")


class Meaning(NamedTuple):
    """The objects that a term is the name of, and those that it is a near hypernym of."""

    names: set[int]
    covers: set[int]


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word != "s"]  # As in "chef's hat".


def _singular_and_plural(term: str) -> Iterable[str]:
    singular = " ".join(_words(term))
    if singular.endswith("s"):
        return (singular,)
    if re.search("[^aeiou]y$", singular):
        return singular, singular + "s", singular[:-1] + "ies"
    return singular, singular + ("es" if singular.endswith(("x", "ch", "sh")) else "s")


def _lexicon() -> dict[str, Meaning]:
    lexicon: dict[str, Meaning] = defaultdict(lambda: Meaning(set(), set()))
    names = {name for kind in KINDS for name in kind.names}
    for number, kind in enumerate(KINDS):
        for name in kind.names:
            for term in _singular_and_plural(name):
                lexicon[term].names.add(number)
        for hypernym in kind.hypernyms:
            # A balloon may be either kind, but balloons are the toy.
            for term in set(_singular_and_plural(hypernym)) - (names - {hypernym}):
                lexicon[term].covers.add(number)
    return dict(lexicon)


LEXICON = _lexicon()
_OPENERS = {term.split()[0] for term in LEXICON if " " in term}
_MOST_WORDS = max(len(term.split()) for term in LEXICON)


def terms_of(sentence: str) -> Iterator[str]:
    """Take the longest name at each place, so that a baseball cap is no baseball."""
    words, at = _words(sentence), 0
    while at < len(words):
        term, length = words[at], 1
        if term in _OPENERS:
            for count in range(2, min(_MOST_WORDS, len(words) - at) + 1):
                if (phrase := " ".join(words[at : at + count])) in LEXICON:
                    term, length = phrase, count
        yield term
        at += length
