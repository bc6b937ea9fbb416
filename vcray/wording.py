"""Words as people write them."""

import re
from collections.abc import Iterable


def listed(words: Iterable[str]) -> str:
    """As in `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def column_name(title: str) -> str:
    """`Image ID` is `image_id`."""
    return re.sub(r"[\s-]+", "_", title.strip().lower())
