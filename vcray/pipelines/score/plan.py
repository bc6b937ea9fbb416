"""What a command has to do to a run."""

from collections import Counter
from dataclasses import dataclass, field

from vcray.pipelines.score.shards import Archive, Rows
from vcray.pipelines.score.tally import Sum
from vcray.storage.blocks import Block


@dataclass
class Plan(Sum):
    """The work of one section, or with `+=` of several."""

    rows: list[Rows] = field(default_factory=list)
    """Listed images to score."""
    tars: list[Archive] = field(default_factory=list)
    """Those that have no rows yet, and were not opened."""
    changes: list[Block] = field(default_factory=list)
    """Stored rows that need no scoring, but are renamed, away, back or pruned."""
    images: Counter[int] = field(default_factory=Counter)
    """For each input, how many its archives hold."""
    passed_over: Counter[str] = field(default_factory=Counter)
    lacking: Counter[str] = field(default_factory=Counter)
    """For each column, how many of `rows` need it."""
    kept: int = 0
    away: int = 0
    same_size: int = 0
    untried: int = 0
    """How many of `rows` might crash a decoder."""
    outdated: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    """What is wrong with each archive that was scored, and can no longer be listed."""
    damaged: list[str] = field(default_factory=list)
