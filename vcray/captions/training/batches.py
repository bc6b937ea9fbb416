"""The order of an epoch. It is the same for any number of workers, who share out each batch."""

import numpy as np

from vcray.captions.tokens import Rows

_BATCHES_SORTED_TOGETHER = 16


def shuffled(lengths: Rows, size: int, seed: tuple[int, int], *, by_length: bool) -> list[Rows]:
    """Each caption once. `by_length` gives batches of like length, for a network that pads."""
    generator = np.random.default_rng(seed)
    order = generator.permutation(len(lengths))
    if by_length:
        windows = np.arange(len(order)) // (size * _BATCHES_SORTED_TOGETHER)
        order = order[np.lexsort((lengths[order], windows))]
    batches = np.split(order, range(size, len(order), size))
    return [batches[at] for at in generator.permutation(len(batches))] if by_length else batches
