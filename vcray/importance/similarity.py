"""How much a term counts as a mention of each object, under each of the two rules."""

from collections.abc import Sequence

import numpy as np
from nltk.corpus import wordnet
from nltk.corpus.reader.wordnet import Synset

from vcray.importance.arrays import Floats
from vcray.importance.objects import KINDS, PEOPLE
from vcray.importance.settings import Rule
from vcray.importance.terms import LEXICON
from vcray.importance.wu_palmer import wu_palmer

# WordNet knows these as nouns too: "a" is a vitamin, "he" is helium and "does" are deer.
_FUNCTION_WORDS = frozenset(
    """a about above am an are as at back be being but by can d do does don down had has have he
    here his i in is it its like ll m may me might more much must no nothing now off on one or out
    over re so t then there two three four us ve was while who why will won""".split()  # noqa: SIM905
)


def similarity(terms: Sequence[str], rule: Rule) -> Floats:
    """One row for each of the 58 objects, and one column a term."""
    table = _nearest_senses(terms) if rule == "paper" else np.zeros((len(KINDS), len(terms)))
    for column, term in enumerate(terms):
        if meaning := LEXICON.get(term):
            covered = meaning.covers if rule == "strict" else meaning.covers.intersection(PEOPLE)
            table[list(meaning.names | covered), column] = 1
    return table


def senses_of(term: str) -> list[Synset]:
    """An object's name has that object's senses. Any other word has its commonest noun sense."""
    named = LEXICON[term].names if term in LEXICON else set()
    if named or term in _FUNCTION_WORDS:  # So Mike is no microphone, and Jenny no donkey.
        return [wordnet.synset(sense) for kind in named for sense in KINDS[kind].senses]
    return list(wordnet.synsets(term.replace(" ", "_"), "n")[:1])


def _nearest_senses(terms: Sequence[str]) -> Floats:
    """Section 2.1: the greatest Wu-Palmer similarity of any sense of each to any of the other."""
    ours = [(n, wordnet.synset(sense)) for n, kind in enumerate(KINDS) for sense in kind.senses]
    theirs = [(n, sense) for n, term in enumerate(terms) for sense in senses_of(term)]
    rows, columns = (np.array([number for number, _ in side], int) for side in (ours, theirs))
    table = np.zeros((len(KINDS), len(terms)))
    values = wu_palmer([sense for _, sense in ours], [sense for _, sense in theirs])
    np.maximum.at(table, np.ix_(rows, columns), values)
    return table
