"""The claims at the top of a grid's page, each with what it rests on."""

from typing import NamedTuple

from vcray.captions.settings import ALL
from vcray.reports.grid import paper
from vcray.reports.grid.results import HEADLINE, Results, Value

FEWEST_DOMAINS = 3


class Masked(NamedTuple):
    """What masking does to a task's headline figure on test, at the outermost levels."""

    levels: tuple[int, int]
    images: int
    least: Value | None
    most: Value | None
    chance: float
    has_learned: bool
    """If not even the least masked model beats chance, masking has nothing to take away."""
    baseline: Value | None


class Wins(NamedTuple):
    """In how many domains the model of `all` is the best on val."""

    models: int
    images: list[int]
    """Of each domain that counts: it has enough, and its best model beats chance."""
    ours: int
    quoted: int | None
    """The paper's count for the same domains, if it chose among the same models."""


def masked(results: Results, task: str) -> Masked | None:
    """None unless the grid has models of `all` at two levels."""
    places = [place._replace(split="test") for place in results.by_level(task)]
    if len(places) < 2 or places[0].trained_on != ALL:
        return None
    figure, first, last = HEADLINE[task], places[0], places[-1]
    return Masked(
        levels=(first.level, last.level),
        images=results.images(figure, last),
        least=results.value(figure, first),
        most=results.value(figure, last),
        chance=results.chance(last),
        has_learned=results.beats_chance(first),
        baseline=results.value(figure, last._replace(model="tfidf")),
    )


def wins(results: Results, task: str) -> Wins | None:
    """None unless the grid has a model of `all`, and another to compare it with."""
    trained = [place.trained_on for place in results.trained(task)]
    if len(trained) < 2 or ALL not in trained:
        return None
    chosen = (results.best(task, domain) for domain in results.domains if domain != ALL)
    best = [place for place in chosen if place and results.beats_chance(place)]
    is_as_the_paper = set(trained) == {ALL, *paper.DOMAINS} and not results.least_masked(task)
    quoted = [paper.BEST[task].get(place.evaluated_on, [None])[0] for place in best]
    return Wins(
        models=len(trained),
        images=[results.images("loss", place) for place in best],
        ours=[place.trained_on for place in best].count(ALL),
        quoted=quoted.count(ALL) if is_as_the_paper else None,
    )
