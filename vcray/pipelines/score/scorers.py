"""Getting a scorer ready: its heads from storage, and its networks on a device."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from vcray.complexity.learned.head import Head, shipped_head
from vcray.complexity.metric import Embed, Network
from vcray.complexity.metrics import PAPERS, find_metric, network_names
from vcray.complexity.scorer import Scorer
from vcray.complexity.settings import ScoreSettings
from vcray.errors import UsageError, VcrayError
from vcray.settings import Device
from vcray.storage.stores import locate, store_of
from vcray.system.extras import require_extra

_BATCH_ON_CPU, _BATCH_ON_GPU = 4, 32
_LARGEST_HEAD = 16 << 20

_loaded: dict[tuple[str, bool], Embed] = {}


def make_scorer(settings: ScoreSettings, instead: Mapping[str, Head] | None = None) -> Scorer:
    """With the heads that the settings name, or else those `instead`, or else the shipped ones.

    Its settings are spelt out: `only` is all that it computes, and `metric` all but the paper's.
    """
    heads = {**(instead or {}), **given_heads(settings)}
    names = tuple(sorted({*settings.computed, *heads}))
    metrics = {
        name: find_metric(name, heads[name].network if name in heads else None)
        for name in names
        if name != PAPERS
    }
    settings = settings.model_copy(update={"only": names, "metric": tuple(metrics)})
    for name, metric in metrics.items():
        if metric.features:
            if not (head := heads.get(name) or shipped_head(name)):
                raise VcrayError(f"{name} has no head yet. Fit one with `vcray calibrate`.")
            heads[name] = head
    return Scorer(settings, metrics, heads)


def given_heads(settings: ScoreSettings) -> dict[str, Head]:
    """Those of `--head`, by metric. A network's name stands for the head that ships for it."""
    named = {name for name in settings.head if name in network_names("perceived")}
    heads = [head for name in named if (head := shipped_head("perceived", name))]
    heads += map(read_head, {locate(name) for name in settings.head if name not in named})
    by_metric = {head.metric: head for head in heads}
    if len(by_metric) < len(heads):
        raise UsageError("Two heads are for the same metric. Give --head once for each metric.")
    return by_metric


def read_head(location: str) -> Head:
    """What `vcray calibrate` wrote."""
    store = store_of(location)
    file = store.stat(location)
    if not file or file.is_folder:
        raise VcrayError(
            f"There is no head at {location}. It is dinov2, or a file from `vcray calibrate`."
        )
    return Head.parse(store.read(file) if file.size <= _LARGEST_HEAD else b"", location)


def networks_of(scorer: Scorer) -> dict[str, Network]:
    """The networks that it needs. If one's extra is not installed, this says so."""
    networks = {name: metric.network for name, metric in scorer.metrics.items() if metric.network}
    for network in networks.values():
        require_extra(network.extra)
    return networks


def load_networks(
    scorer: Scorer, device: Device, fetch: Callable[[str], bytes] | None = None
) -> Scorer:
    """The scorer, ready to run in this process. A network is loaded once, and then kept."""
    if not (networks := networks_of(scorer)):
        return scorer
    import torch

    from vcray.system.hardware import choose_device, has_bfloat16

    place = choose_device(device)
    on_gpu = place.type != "cpu"
    for name, network in networks.items():
        if (name, on_gpu) not in _loaded:
            dtype = torch.bfloat16 if has_bfloat16(place) else torch.float32
            weights = fetch(name) if fetch else network.fetch()
            _loaded[name, on_gpu] = network.load(weights, place, dtype)
    ready = {name: _loaded[name, on_gpu] for name in networks}
    return replace(scorer, networks=ready, batch_size=_BATCH_ON_GPU if on_gpu else _BATCH_ON_CPU)
