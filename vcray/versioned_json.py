"""The JSON that vcray stores: run records, heads and importance models."""

import json
from typing import Any

from vcray.errors import VcrayError

DAMAGE = (ValueError, KeyError, TypeError, RecursionError)
"""What `stored_fields`, or a model that is given its fields, raises for any other content."""


def stored_fields(content: bytes, source: str, newest: int) -> Any:
    """The fields of a file, unless its format is later than the `newest` that the caller knows."""
    fields = json.loads(content)
    if fields["format_version"] > newest:
        raise VcrayError(f"A newer vcray wrote {source}. Upgrade vcray to open it.")
    return fields
