"""Python's garbage collector, in a process that is vcray's own. A caller's is left alone."""

import atexit
import gc


def skip_needless_collections() -> None:
    """Spare the searches through every object, while modules or annotations load and at exit.

    With torch and Ray they take two seconds, and find nothing. Young cycles are freed as ever.
    """
    gc.set_threshold(2000, 10, 1000)
    atexit.register(gc.freeze)
