"""OpenCV's threads do not survive a fork, and a child that changed their number would hang."""

import os
import sys

_counts: list[int] = []


def stop_opencvs_threads_for_forks() -> None:
    """In any process that has loaded it. It starts them again when it next needs them."""
    os.register_at_fork(before=_stop, after_in_parent=_allow, after_in_child=_allow)


def _stop() -> None:
    if (cv2 := sys.modules.get("cv2")) and hasattr(cv2, "setNumThreads"):  # Fully loaded.
        _counts.append(cv2.getNumThreads())
        cv2.setNumThreads(1)


def _allow() -> None:
    if _counts:
        sys.modules["cv2"].setNumThreads(_counts.pop())
