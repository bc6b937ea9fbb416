"""Disjoint sets, as an array of parents. A parent never comes after its child, so a set's root is
its first member and one pass in order visits every parent before its children."""

import numpy as np

from vcray.complexity.arrays import Indices
from vcray.complexity.jit.compiler import inner


@inner
def _root(parents: Indices, member: np.uint32) -> np.uint32:
    member = parents[member]
    above = parents[member]
    while above != member:
        parents[member] = member = parents[above]
        above = parents[member]
    return np.uint32(member)


@inner
def join(parents: Indices, a: np.uint32, b: np.uint32) -> None:
    """Make the sets of a and b one."""
    root_a, root_b = _root(parents, a), _root(parents, b)
    parents[max(root_a, root_b)] = min(root_a, root_b)


@inner
def flatten(parents: Indices) -> None:
    """Make every member's parent its root."""
    for i in range(len(parents)):
        parents[i] = parents[parents[i]]


@inner
def number(parents: Indices) -> int:
    """Replace each parent with the number of its set, counting in order; return how many."""
    count = 0
    for i in range(len(parents)):
        parent = parents[i]
        parents[i] = count
        parents[i] = parents[parent]
        count += parent == i
    return count
