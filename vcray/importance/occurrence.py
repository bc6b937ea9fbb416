"""The ground truth: how much a scene's sentences mention each of its objects (section 2.1)."""

from collections.abc import Sequence

import numpy as np

from vcray.importance.arrays import Floats
from vcray.importance.objects import KINDS
from vcray.importance.scenes import Scenes, Sentences
from vcray.importance.settings import Rule
from vcray.importance.similarity import similarity
from vcray.importance.terms import terms_of


def mentions(sentences: Sequence[str], rule: Rule) -> Floats:
    """The similarity of each sentence's nearest term to each object: objects by sentences."""
    vocabulary = {"": 0}  # Every sentence starts with this term, so that none is empty.
    starts, terms = [], list[int]()
    for sentence in sentences:
        starts.append(len(terms))
        terms.append(0)
        terms += [vocabulary.setdefault(term, len(vocabulary)) for term in terms_of(sentence)]
    columns, firsts = np.array(terms, int), np.array(starts, int)
    table = np.empty((len(KINDS), len(sentences)))
    for row, values in zip(table, similarity(list(vocabulary), rule), strict=True):
        np.maximum.reduceat(values[columns], firsts, out=row)
    return table


def soft_occurrence(scenes: Scenes, sentences: Sentences, rule: Rule) -> Floats:
    """Each object's mean over its scene's sentences, or NaN if that scene has none."""
    count = len(scenes.sizes)
    sums = np.array(
        [np.bincount(sentences.scene, row, count) for row in mentions(sentences.text, rule)],
        float,
    )
    totals = np.bincount(sentences.scene, minlength=count)[scenes.scene]
    return mean_of(sums[scenes.kind, scenes.scene], np.where(totals, totals, np.nan))


def mean_of(total: Floats, count: Floats | int) -> Floats:
    """A mean that falls on the threshold stays there, whatever the order of the sum."""
    return np.round(total / count, 9)
