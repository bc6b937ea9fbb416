"""Wu-Palmer similarity of many noun senses to a few, with the values of NLTK's `wup_similarity`."""

from collections.abc import Sequence

import numpy as np
from nltk.corpus.reader.wordnet import Synset

from vcray.importance.arrays import Doubles


def wu_palmer(few: Sequence[Synset], many: Sequence[Synset]) -> Doubles:
    """The table whose entry `[i, j]` is `few[i].wup_similarity(many[j])`.

    Only an ancestor of the few can subsume a pair, so each sense is reduced to its distances
    from those, and the rest is arithmetic on arrays.
    """
    # NLTK takes the common ancestor with the greatest least depth, and of those the first by name.
    ancestors = sorted(
        {ancestor for sense in few for path in sense.hypernym_paths() for ancestor in path},
        key=lambda sense: (-sense.min_depth(), sense.name()),
    )
    column = {ancestor: number for number, ancestor in enumerate(ancestors)}
    known: dict[Synset, Doubles] = {}

    def steps_up(sense: Synset) -> Doubles:
        if sense not in known:
            steps = np.full(len(ancestors), np.inf)
            for parent in sense.hypernyms() + sense.instance_hypernyms():
                steps = np.minimum(steps, steps_up(parent) + 1)
            if sense in column:
                steps[column[sense]] = 0
            known[sense] = steps
        return known[sense]

    up = np.array([steps_up(sense) for sense in many]).reshape(len(many), len(ancestors))
    between = np.array([steps_up(ancestor) for ancestor in ancestors])
    depths = np.array([ancestor.max_depth() + 1 for ancestor in ancestors])

    table = np.empty((len(few), len(many)))
    for row, sense in zip(table, few, strict=True):
        own = np.flatnonzero(np.isfinite(steps_up(sense)))
        # A sense goes before those of its ancestors that are just as deep.
        own = np.array(sorted(own, key=lambda a: (-ancestors[a].min_depth(), a != column[sense])))
        subsumer = own[np.isfinite(up[:, own]).argmax(axis=1)]
        above = between[subsumer][:, own]  # The shortest path to a subsumer may pass above it.
        paths = (up[:, own] + above).min(axis=1) + (steps_up(sense)[own] + above).min(axis=1)
        row[:] = 2 * depths[subsumer] / (paths + 2 * depths[subsumer])
    return table
