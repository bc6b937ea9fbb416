"""The ground truth: how much a scene's sentences mention each of its objects (section 2.1)."""

from array import array
from collections.abc import Iterable

import numpy as np

from vcray.importance.arrays import Doubles, Ints, runs
from vcray.importance.scenes import Scenes, Sentences
from vcray.importance.settings import Rule
from vcray.importance.similarity import similarity
from vcray.importance.vocabulary import Vocabulary


class Mentions:
    """Sentences, read once as terms."""

    def __init__(self, sentences: Iterable[str], vocabulary: Vocabulary) -> None:
        numbers = {"": 0}  # Every sentence starts with this term, so that none is empty.
        starts, terms = [], array("i")
        for sentence in sentences:
            starts.append(len(terms))
            terms.append(0)
            terms.extend(numbers.setdefault(t, len(numbers)) for t in vocabulary.terms_of(sentence))
        self._vocabulary, self._known, self._terms = vocabulary, list(numbers), np.array(terms)
        self._starts = np.array(starts, np.int64)
        self._lengths = np.diff(self._starts, append=len(terms))

    def of(self, kinds: Ints, sentences: Ints, rule: Rule) -> Doubles:
        """For each kind and the sentence beside it, the similarity of that one's nearest term."""
        table, nearest = similarity(self._known, self._vocabulary, rule), np.empty(len(kinds))
        for kind in np.unique(kinds):
            pairs = np.flatnonzero(kinds == kind)
            lengths = self._lengths[sentences[pairs]]
            terms = self._terms[runs(self._starts[sentences[pairs]], lengths)]
            nearest[pairs] = np.maximum.reduceat(table[kind, terms], np.cumsum(lengths) - lengths)
        return nearest


def soft_occurrence(
    scenes: Scenes, sentences: Sentences, rules: Iterable[Rule]
) -> dict[Rule, Doubles]:
    """Each object's mean over its scene's sentences, or NaN if that scene has none."""
    mentions = Mentions(sentences.text, scenes.vocabulary)
    sentence = np.repeat(np.arange(len(sentences.scene)), scenes.sizes[sentences.scene])
    objects = scenes.objects_of(sentences.scene)
    counts = np.bincount(objects, minlength=len(scenes.kind))
    return {
        rule: mean_of(
            np.bincount(objects, mentions.of(scenes.kind[objects], sentence, rule), len(counts)),
            np.where(counts, counts, np.nan),
        )
        for rule in rules
    }


def mean_of(total: Doubles | Ints, count: Doubles | int) -> Doubles:
    """A mean that falls on the threshold stays there, whatever the order of the sum."""
    return np.round(total / count, 9)
