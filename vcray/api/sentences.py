"""Captions that are given to a call."""

from collections.abc import Iterable

from vcray.datasets.images.names import as_text
from vcray.errors import UsageError


def sentences_of(captions: str | Iterable[str]) -> list[str]:
    """One or many, as text that a table can hold."""
    sentences = [captions] if isinstance(captions, str) else list(captions)
    if not all(isinstance(sentence, str) for sentence in sentences):
        raise UsageError("Each caption should be a string.")
    return list(map(as_text, sentences))
