"""How much a term counts as a mention of each object, under each of the two rules."""

from collections.abc import Sequence

import numpy as np
from nltk.corpus import wordnet
from nltk.corpus.reader.wordnet import Synset

from vcray.importance.arrays import Doubles
from vcray.importance.settings import Rule
from vcray.importance.vocabulary import Vocabulary
from vcray.importance.wu_palmer import wu_palmer

# WordNet knows these as nouns too: "a" is a vitamin, "he" is helium and "does" are deer.
_FUNCTION_WORDS = frozenset(
    """a about above am an are as at back be being but by can d do does don down had has have he
    here his i in is it its like ll m may me might more much must no nothing now off on one or out
    over re so t then there two three four us ve was while who why will won""".split()  # noqa: SIM905
)


def similarity(terms: Sequence[str], vocabulary: Vocabulary, rule: Rule) -> Doubles:
    """One row a kind of object, and one column a term."""
    kinds = vocabulary.kinds
    if rule == "paper":
        table = _nearest_senses(terms, vocabulary)
        by_hypernym = {number for number, kind in enumerate(kinds) if not kind.senses}
    else:
        table, by_hypernym = np.zeros((len(kinds), len(terms))), set(range(len(kinds)))
    for column, term in enumerate(terms):
        if meaning := vocabulary.lexicon.get(term):
            table[list(meaning.names | (meaning.covers & by_hypernym)), column] = 1
    return table


def senses_of(term: str, vocabulary: Vocabulary) -> list[Synset]:
    """An object's name has that object's senses. Any other word has its commonest noun sense."""
    named = vocabulary.lexicon[term].names if term in vocabulary.lexicon else set()
    if named or term in _FUNCTION_WORDS:  # So Mike is no microphone, and Jenny no donkey.
        return [wordnet.synset(sense) for kind in named for sense in vocabulary.kinds[kind].senses]
    return list(wordnet.synsets(term.replace(" ", "_"), "n")[:1])


def _nearest_senses(terms: Sequence[str], vocabulary: Vocabulary) -> Doubles:
    """Section 2.1: the greatest Wu-Palmer similarity of any sense of each to any of the other."""
    kinds = vocabulary.kinds
    ours = [(n, wordnet.synset(sense)) for n, kind in enumerate(kinds) for sense in kind.senses]
    theirs = [(n, sense) for n, term in enumerate(terms) for sense in senses_of(term, vocabulary)]
    rows, columns = (np.array([number for number, _ in side], int) for side in (ours, theirs))
    table = np.zeros((len(kinds), len(terms)))
    values = wu_palmer([sense for _, sense in ours], [sense for _, sense in theirs])
    np.maximum.at(table, np.ix_(rows, columns), values)
    return table
