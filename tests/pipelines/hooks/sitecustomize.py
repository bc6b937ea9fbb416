"""Loaded by every process of a command under test: logs, slows or crashes each decoding."""

import os
import signal
import time

from PIL import Image

_open = Image.open


def _watched_open(stream, *arguments, **options):
    with open(os.environ["VCRAY_TEST_LOG"], "a") as log:
        log.write(f"{os.getpid()}\n")
    if hasattr(stream, "getvalue") and stream.getvalue().endswith(b"CRASH"):
        os.kill(os.getpid(), signal.SIGSEGV)
    time.sleep(float(os.environ["VCRAY_TEST_DELAY"]))
    return _open(stream, *arguments, **options)


if os.environ.get("VCRAY_TEST_LOG"):
    Image.open = _watched_open
if os.environ.get("VCRAY_TEST_PRETEND_GPU"):
    import pretend_gpu  # noqa: F401
