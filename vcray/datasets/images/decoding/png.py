"""PNG. Pillow gives up at broken metadata, and does not test the checksums of the pixels."""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress

from PIL.ImageFile import ImageFile
from PIL.PngImagePlugin import ChunkStream

from vcray.datasets.images.decoding.viewing import Stored
from vcray.errors import ImageError

FORMAT, SIGNATURES = "PNG", (b"\x89PNG\r\n\x1a\n",)

_PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}


def read(content: bytes, by_pillow: Callable[[bytes], ImageFile]) -> Stored:
    """With all of its metadata; or else with what changes its look; or else with none."""
    chunks = list(_sound_chunks(content))

    def with_only(kinds: set[bytes]) -> bytes:
        return b"".join([*SIGNATURES, *(chunk for kind, chunk in chunks if kind in kinds)])

    with suppress(OSError, SyntaxError, ValueError):
        return Stored.of(by_pillow(content))
    with suppress(OSError, SyntaxError, ValueError):
        return Stored.of(by_pillow(with_only(_PIXELS | {b"eXIf", b"iCCP"})))
    return Stored.of(by_pillow(with_only(_PIXELS | {b"eXIf"})))


def _sound_chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    file, kind = io.BytesIO(content), b""
    stream, end = ChunkStream(file), len(SIGNATURES[0])
    with suppress(SyntaxError):  # What follows is no chunk. Pillow tells if pixels are missing.
        while kind != b"IEND" and end + 12 <= len(content):
            file.seek(end)
            kind, start, length = stream.read()
            chunk = memoryview(content)[end : (end := start + length + 4)]
            if zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
                yield kind, chunk
            elif kind in {b"IDAT", b"PLTE"} and end <= len(content):
                raise ImageError("damaged", "the checksum of its pixels is wrong")
