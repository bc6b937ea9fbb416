"""An image with what people wrote about it."""

from dataclasses import dataclass, field

from vcray.datasets.keys import Key


@dataclass(slots=True)
class Described:
    """Its captions, blank ones too, and the kinds of object in it."""

    key: Key
    captions: list[str] = field(default_factory=list)
    domains: set[str] = field(default_factory=set)
    is_test: bool = False
