"""The order of an epoch. It is the same for any number of workers, who share out each batch."""

import numpy as np

from vcray.captions.metrics import Floats
from vcray.captions.tokens import Rows

_BATCHES_SORTED_TOGETHER = 16


def balancing(labels: Floats) -> Floats:
    """Each caption's weight: one over the size of its class (section 7.1, equations 9 and 10)."""
    classes = labels.astype(np.intp)
    return np.asarray(1 / np.bincount(classes)[classes])


def shuffled(
    lengths: Rows,
    size: int,
    seed: tuple[int, int],
    *,
    by_length: bool,
    sample_weights: Floats | None = None,
) -> list[Rows]:
    """Each caption once, or as many drawn with replacement in proportion to their `sample_weights`.

    `by_length` gives batches of like length, for a network that pads.
    """
    generator = np.random.default_rng(seed)
    if sample_weights is None:
        order = generator.permutation(len(lengths))
    else:
        order = generator.choice(
            len(lengths), len(lengths), p=sample_weights / sample_weights.sum()
        )
    if by_length:
        windows = np.arange(len(order)) // (size * _BATCHES_SORTED_TOGETHER)
        order = order[np.lexsort((lengths[order], windows))]
    batches = np.split(order, range(size, len(order), size))
    return [batches[at] for at in generator.permutation(len(batches))] if by_length else batches
