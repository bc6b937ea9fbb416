"""The metrics that `--metric` adds. Each file here is one: it is named so, and defines `METRIC`."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vcray.complexity.metric import Metric

ALWAYS = ("regions", "distinct_regions", "complexity")
"""The paper's scores, which are always computed together."""
PAPERS = "distinct_regions"
"""What stands for all three where metrics are named."""
DEFAULT = (PAPERS, "perceived")
_LEADING = ("perceived", PAPERS, "regions", "complexity")


def leading_first(columns: Iterable[str]) -> list[str]:
    """In the order for people to read them. Whatever needs a single score goes by the first."""
    columns = list(columns)
    return sorted(columns, key=[*_LEADING, *columns].index)


@cache
def metric_names() -> tuple[str, ...]:
    """Found without importing any of them."""
    return tuple(module.name for module in pkgutil.iter_modules(__path__))


def find_metric(name: str, network: str | None = None) -> "Metric":
    """One of `metric_names`. One that has a choice of `NETWORKS` may be given that of a head."""
    module = import_module(f"{__name__}.{name}")
    metric: Metric = module.NETWORKS[network] if network else module.METRIC
    return metric


def network_names(name: str) -> tuple[str, ...]:
    """The networks that a head of this metric may be for, if it has a choice: the usual first."""
    return tuple(getattr(import_module(f"{__name__}.{name}"), "NETWORKS", ()))
