"""How much a decoder may be asked for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageFile, PngImagePlugin

from vcray.errors import ImageError

MAX_PIXELS = 250_000_000

_SWITCHES = {
    (Image, "MAX_IMAGE_PIXELS"): None,
    (ImageFile, "LOAD_TRUNCATED_IMAGES"): False,
    (PngImagePlugin, "MAX_TEXT_CHUNK"): 16 << 20,  # It also limits a colour profile.
}


def check_size(width: int, height: int) -> None:
    """Refuse an image by its header."""
    if width * height > MAX_PIXELS:
        raise ImageError("too large", f"{width} by {height} is over 250 megapixels")


class _PillowSwitches:
    """Pillow's process-wide switches: ours while any thread decodes, and then the program's."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._theirs = {switch: getattr(*switch) for switch in _SWITCHES}
                for switch, value in _SWITCHES.items():
                    setattr(*switch, value)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    for switch, value in self._theirs.items():
                        setattr(*switch, value)


strict_pillow = _PillowSwitches().held
