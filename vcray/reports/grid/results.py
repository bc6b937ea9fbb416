"""A grid's results, with each cell's seeds taken together."""

from collections.abc import Iterable
from statistics import fmean, stdev
from typing import Any, NamedTuple

from vcray.captions.settings import ALL
from vcray.reports.frame import FEWEST_IMAGES
from vcray.reports.grid import paper

Rows = list[dict[str, Any]]

HEADLINE = {"classification": "accuracy", "regression": "pearson"}
NAMES = {"accuracy": "Accuracy", "pearson": "Pearson's r", "loss": "Loss"}
_OF_LABELS = {"accuracy", "baseline_accuracy", "average_precision"}


class Value(NamedTuple):
    """A figure for each seed, and the mean of their 95% intervals."""

    seeds: list[float]
    low: float
    high: float

    @property
    def mean(self) -> float:
        """Over the seeds."""
        return fmean(self.seeds)

    @property
    def has_interval(self) -> bool:
        """Not where every resample agreed, as those of one image do: that shows no certainty."""
        return self.low < self.high

    @property
    def spread(self) -> float | None:
        """The standard deviation over the seeds, if there are several."""
        return stdev(self.seeds) if len(self.seeds) > 1 else None


class Place(NamedTuple):
    """A row of the results, but for its seed."""

    task: str
    trained_on: str
    level: int
    evaluated_on: str = ALL
    split: str = "val"
    model: str = "encoder"


class Results:
    """Only cells that were trained count as being there, and only figures from enough images."""

    def __init__(self, rows: Rows, sizes: Rows) -> None:
        self._images = {(r["task"], r["split"], r["domain"]): r["images"] for r in sizes}
        self._rows: dict[Place, Rows] = {}
        for row in rows:
            if row["loss"] is not None:
                place = Place(*(row[name] for name in Place._fields))
                self._rows.setdefault(place, []).append(row)
        self.domains = in_order(row["evaluated_on"] for row in rows)
        self.tasks = sorted({place.task for place in self._rows})

    def images(self, figure: str, place: Place) -> int:
        """How many images a figure rests on. Those of a classifier are the labelled ones."""
        task = "classification" if figure in _OF_LABELS else place.task
        return int(self._images.get((task, place.split, place.evaluated_on), 0))

    def value(self, figure: str, place: Place) -> Value | None:
        """None where no seed has this figure, or too few images bear it out."""
        rows = [row for row in self._rows.get(place, []) if row[figure] is not None]
        if not rows or self.images(figure, place) < FEWEST_IMAGES:
            return None
        low, high = (fmean(row[figure + end] for row in rows) for end in ("_low", "_high"))
        return Value([row[figure] for row in rows], low, high)

    def chance(self, place: Place) -> float:
        """The headline figure of a model that has learned nothing."""
        majority = self.value("baseline_accuracy", place)
        return majority.mean if majority and place.task == "classification" else 0

    def beats_chance(self, place: Place) -> bool:
        """Whether the headline figure's whole interval lies above that."""
        value = self.value(HEADLINE[place.task], place)
        return value is not None and value.low > self.chance(place)

    def least_masked(self, task: str) -> int:
        """The level at which domains are compared."""
        return min(place.level for place in self._rows if place.task == task)

    def trained(self, task: str) -> list[Place]:
        """A model for each domain that has one at that level."""
        level = self.least_masked(task)
        places = (Place(task, domain, level) for domain in self.domains)
        return [place for place in places if place in self._rows]

    def by_level(self, task: str) -> list[Place]:
        """The models of `all` at each level, or else those of the first domain that has any."""
        places = [p for p in self._rows if p == Place(task, p.trained_on, p.level)]
        domain = in_order(place.trained_on for place in places)[0]
        return sorted(place for place in places if place.trained_on == domain)

    def best(self, task: str, domain: str) -> Place | None:
        """On val, as in Table 6: the highest accuracy, or a regression's lowest loss."""

        def rank(place: Place) -> tuple[float, float]:
            accuracy, loss = (self.value(name, place) for name in ("accuracy", "loss"))
            is_classifier = task == "classification"
            return -accuracy.mean if accuracy and is_classifier else 0, loss.mean if loss else 0

        places = (place._replace(evaluated_on=domain) for place in self.trained(task))
        return min((place for place in places if self.value("loss", place)), key=rank, default=None)


def in_order(domains: Iterable[str]) -> list[str]:
    """Each once: in the paper's order, and then any others."""
    known = {name: number for number, name in enumerate((ALL, *paper.DOMAINS))}
    return sorted(set(domains), key=lambda name: (known.get(name, len(known)), name))
