"""From a user's file to text or to JSON, with a message where it is neither."""

import json
from collections.abc import Callable
from typing import Any

from vcray.errors import VcrayError


def decode(content: bytes, location: str, encoding: str = "utf-8-sig") -> str:
    """By default UTF-8, with a byte order mark or without."""
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        raise _not_utf8(location, error) from None


def parse_json(
    content: bytes | str, location: str, hook: Callable[[dict[str, Any]], Any] | None = None
) -> Any:
    """`hook` is given each object as it is parsed."""
    try:
        return json.loads(content, object_hook=hook)
    except UnicodeDecodeError as error:
        raise _not_utf8(location, error) from None
    except (ValueError, RecursionError) as error:
        raise VcrayError(f"{location} is not JSON: {error}.") from None


def whole_text(value: str | None) -> str:
    """JSON can hold half an emoji, as where a caption was cut short. A table cannot."""
    return (value or "").encode(errors="replace").decode()


def _not_utf8(location: str, error: UnicodeDecodeError) -> VcrayError:
    line = error.object.count(b"\n", 0, error.start) + 1
    return VcrayError(
        f"{location}, line {line}: this is not UTF-8 text. "
        "Save the file as UTF-8, which a spreadsheet calls CSV UTF-8."
    )
