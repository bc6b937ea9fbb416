"""The two designs, and the search for their sets. A set is an array of rows of the pool."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from vcray.complexity.arrays import Counts, Doubles
from vcray.complexity.matching.annealing import MOST_MISMATCH, Aim, Sets, Swaps, anneal
from vcray.complexity.matching.balance import MOST_DIFFERENCE, Balance

FEWEST = 2
"""Images in a set, for it to have a spread."""

_SWAPS = 3_000_000  # Before the search gives up. A very large pool gets more, in proportion.
_EXTRA = 6  # Times as many, once it has found something.
_STAGES = 50  # From hot to cold.
_CLOSE_ENOUGH = 0.004
_FEW, _SMALL_POOL = 12, 60


@dataclass(frozen=True)
class Design:
    """What the sets are drawn from, and what they are for."""

    values: Doubles
    """By image and column."""
    pools: Sequence[Counts]
    """For each set, the images that it may take."""
    scores: Doubles

    @classmethod
    def alike(cls, values: Doubles, groups: Counts) -> "Design":
        """A set from each group, with the largest difference as small as can be."""
        by_group = np.argsort(groups, kind="stable")
        return cls(values, np.split(by_group, np.bincount(groups).cumsum()[:-1]), np.empty(0))

    @classmethod
    def apart(cls, values: Doubles, scores: Doubles) -> "Design":
        """A high and a low set, whose mean scores are as far apart as alike sets' can be."""
        ascending = np.argsort(scores, kind="stable")
        return cls(values, [ascending[::-1], ascending], scores)

    def best(self, sizes: Sequence[int], seed: int) -> list[Counts] | None:
        """The best alike sets that the search finds, if it finds any."""
        sets = None
        for sets in self._better_and_better(sizes, seed):  # noqa: B007
            pass
        return sets

    def allows(self, sizes: Sequence[int], seed: int) -> bool:
        """Whether `best` has an answer. This ends at the first."""
        return any(self._better_and_better(sizes, seed))

    def _better_and_better(self, sizes: Sequence[int], seed: int) -> Iterator[list[Counts]]:
        fits = all(
            FEWEST <= size <= len(pool) for size, pool in zip(sizes, self.pools, strict=True)
        )
        if fits and sum(sizes) <= len(self.values):
            for members in _Search(self, sizes, seed).improvements():
                sets = np.split(members, np.cumsum(sizes)[:-1])
                if Balance.of([self.values[rows] for rows in sets]).is_alike:
                    yield sets


def largest_count(allows: Callable[[int], bool], most: int) -> int | None:
    """The largest count up to `most` that is allowed.

    Larger sets are mostly harder to match, which bisection relies on. A few images, though, can be
    too few to balance each other, so small counts are tried one by one.
    """
    low, high = _FEW, most + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if allows(middle) else (low, middle)
    if low > _FEW:
        return low
    return next(filter(allows, range(min(most, _FEW), FEWEST - 1, -1)), None)


class _Search:
    """Sets that are heated and cooled several times."""

    def __init__(self, design: Design, sizes: Sequence[int], seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.is_apart = len(design.scores) > 0
        pools = design.pools if self.is_apart else list(map(self.random.permutation, design.pools))
        members = np.concatenate([pool[:size] for pool, size in zip(pools, sizes, strict=True)])
        slot_of_image = np.full(len(design.values), -1)
        slot_of_image[members] = np.arange(len(members))
        self.sets = Sets(
            np.ascontiguousarray(_standard(design.values)),
            _standard(design.scores) if self.is_apart else design.scores,
            np.array(sizes),
            members,
            np.repeat(np.arange(len(sizes)), sizes),
            slot_of_image,
        )
        self.candidates = np.concatenate(pools)
        self.pool_sizes = np.array(list(map(len, pools)))

    def improvements(self) -> Iterator[Counts]:
        """The members of all the sets, each time that they are better than before."""
        sets = self.sets
        # Sets that are to lie apart start at the two ends, where the gap is widest.
        signs = np.where(sets.set_of_slot, -1, 1) / sets.sizes[sets.set_of_slot]
        widest = float(signs @ sets.scores[sets.members]) if self.is_apart else 0.0
        best, lowest, pull = sets.members.copy(), 0.0 if self.is_apart else np.inf, 0.01
        worst = lowest
        for cooling, (stages, is_extra) in enumerate(self._coolings()):
            if is_extra and lowest == worst:
                return
            for swaps in stages:
                if self.is_apart:
                    aim = Aim(0.95 * MOST_DIFFERENCE, 0.95 * MOST_MISMATCH, pull, widest)
                elif cooling:
                    aim = Aim(min(0.5 * lowest, 0.98 * MOST_DIFFERENCE), 0.98 * MOST_MISMATCH)
                else:  # Most pools allow equal means and equal spreads at once.
                    aim = Aim(0.0, 0.0)
                loss, is_alike = anneal(sets, swaps, aim, best, lowest)
                if loss < lowest:
                    lowest = loss
                    yield best.copy()
                pull = min(max(pull * (2 if is_alike else 0.5), 1e-5), 10.0)
            if lowest < (1e-9 - widest if self.is_apart else _CLOSE_ENOUGH):
                return

    def _coolings(self) -> Iterator[tuple[Iterator[Swaps], bool]]:
        """Each cooling's stages, and whether it is an extra one, only to improve on alike sets.

        A large pool needs a slow cooling to the very end. A small one has to be roamed, warm.
        """
        images, columns = self.sets.values.shape
        sizes = self.sets.sizes
        choices = float(np.minimum(comb(self.pool_sizes, sizes), _SWAPS).prod())
        each = max(min(2000 * images, _SWAPS // 2), 20 * images)
        coolings = max(2, int(min(_SWAPS, 30 * choices) / each))
        for cooling in range(_EXTRA * coolings):
            is_warm = images < _SMALL_POOL and cooling % 4 > 0
            coldest = 2 * columns if is_warm else 10 * sizes.sum() ** (1.5 if self.is_apart else 1)
            stages = np.geomspace(0.5, coldest, _STAGES)
            yield (self._swaps(each // _STAGES, cold) for cold in stages), cooling >= coolings

    def _swaps(self, count: int, coldness: float) -> Swaps:
        """The sets take turns, each for several swaps."""
        sizes, turn = self.sets.sizes, 8
        one = (np.arange(count) // turn + self.random.integers(len(sizes))) % len(sizes)
        slots, places, chances = self.random.random((3, count))
        size, pool_size = sizes[one], self.pool_sizes[one]
        if self.is_apart:  # Images near the set's own end are tried more often.
            places = size * np.expm1(places * np.log1p(pool_size / size)) / pool_size
        places = np.minimum((places * pool_size).astype(np.int64), pool_size - 1)
        return Swaps(
            (sizes.cumsum() - sizes)[one] + (slots * size).astype(np.int64),
            self.candidates[(self.pool_sizes.cumsum() - self.pool_sizes)[one] + places],
            (1 - chances) ** (-1 / coldness),
        )


def _standard(values: Doubles) -> Doubles:
    """In units that a few outliers, as in word frequencies, do not decide."""
    offsets = values - np.median(values, axis=0)
    typical, largest = np.median(np.abs(offsets), axis=0), np.abs(offsets).max(axis=0)
    return np.asarray(offsets / np.where(typical > 0, typical, np.where(largest > 0, largest, 1)))
