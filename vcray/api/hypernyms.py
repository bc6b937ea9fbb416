"""The call behind `vcray hypernymize`."""

from collections.abc import Iterable
from typing import Any, overload

from vcray.api.sentences import sentences_of
from vcray.captions.settings import HypernymizeSettings
from vcray.pipelines.captions.masking import mask


@overload
def hypernymize(captions: str, **settings: Any) -> str: ...
@overload
def hypernymize(captions: Iterable[str], **settings: Any) -> list[str]: ...
def hypernymize(captions: str | Iterable[str], **settings: Any) -> str | list[str]:
    """Mask a caption, or each of many. Keywords are the fields of `HypernymizeSettings`."""
    chosen = HypernymizeSettings.of(**settings)
    (masked,) = mask(sentences_of(captions), [chosen.masking_at(chosen.level)])
    return masked[0] if isinstance(captions, str) else list(masked)
