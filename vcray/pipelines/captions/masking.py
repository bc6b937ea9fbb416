"""Masking for many captions: in this process, or on Ray Data where that pays for its start."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from vcray.captions.hypernyms.masking import Masking
from vcray.captions.settings import HypernymizeSettings
from vcray.captions.tokens import Texts
from vcray.datasets.images.names import as_text
from vcray.errors import UsageError
from vcray.pipelines.session import is_in_busy_worker
from vcray.progress import progress, say

FEWEST_FOR_RAY = 200_000
_CAPTIONS_PER_PART = 5000


def caption_list(captions: str | Iterable[str]) -> list[str]:
    """One caption or many, as text that a table can hold."""
    sentences = [captions] if isinstance(captions, str) else list(captions)
    if not all(isinstance(sentence, str) for sentence in sentences):
        raise UsageError("Each caption should be a string.")
    return list(map(as_text, sentences))


def mask_captions(captions: str | Iterable[str], settings: HypernymizeSettings) -> list[str]:
    """What `vcray hypernymize` gives for each caption."""
    (masked,) = mask(caption_list(captions), [settings.masking_at(settings.level)])
    return list(masked)


def mask(captions: Texts, maskings: Sequence[Masking], address: str | None = None) -> list[Texts]:
    """The captions under each masking. Each distinct caption is tagged once."""
    wanted = [masking for masking in maskings if masking.level]
    if not wanted:
        return [captions] * len(maskings)
    require_data(wanted)
    distinct = list(dict.fromkeys(captions))
    parts = [
        pa.table({"caption": distinct[start : start + _CAPTIONS_PER_PART]})
        for start in range(0, len(distinct), _CAPTIONS_PER_PART)
    ]
    if len(distinct) < FEWEST_FOR_RAY or is_in_busy_worker():
        done: Iterator[pa.Table] = (_mask_part(part, wanted) for part in parts)
    else:
        done = _on_ray(parts, wanted, address)
    masked: dict[Masking, dict[str, str]] = {masking: {} for masking in wanted}
    with progress(len(distinct), "captions masked") as advance:
        for part in done:
            written, *columns = part.to_pydict().values()
            for masking, column in zip(wanted, columns, strict=True):
                masked[masking].update(zip(written, column, strict=True))
            if len(parts) > 1:  # The time of a lone part is that of loading the tagger.
                advance(len(part))
    return [[masked[m][text] for text in captions] if m.level else captions for m in maskings]


def require_data(maskings: Sequence[Masking]) -> None:
    """See that NLTK has what these maskings need."""
    from vcray.system import nltk_data

    if any(masking.level for masking in maskings):
        nltk_data.require(nltk_data.TAGGER)
    if any(masking.hypernyms == "wordnet" for masking in maskings):
        nltk_data.require(nltk_data.WORDNET)


def _mask_part(part: pa.Table, maskings: Sequence[Masking]) -> pa.Table:
    from vcray.captions.hypernyms.replace import hypernymize

    rows = [hypernymize(caption, maskings) for caption in part["caption"].to_pylist()]
    for number, column in enumerate(zip(*rows, strict=True)):
        part = part.append_column(str(number), pa.array(column))
    return part


def _on_ray(
    parts: list[pa.Table], maskings: Sequence[Masking], address: str | None
) -> Iterator[pa.Table]:
    import ray.data

    from vcray.pipelines.resources import RESTARTS
    from vcray.pipelines.runtime import ray_session

    say(f"Masking {sum(map(len, parts)):,} captions on Ray")
    with ray_session(address, None):
        dataset = ray.data.from_blocks(parts)
        dataset.context.enable_progress_bars = False
        masked = dataset.map_batches(
            _mask_part,
            fn_args=(maskings,),
            batch_size=None,
            batch_format="pyarrow",
            max_retries=RESTARTS,
        )
        yield from masked.iter_batches(batch_size=None, batch_format="pyarrow")
