"""Building a large structure in time that is linear in its size."""

import contextlib
import gc
import threading
from collections.abc import Iterator

_lock = threading.Lock()
_builders = 0
_was_enabled = False


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Hold off the cycle collector, which would walk a growing structure again and again.

    It is the whole process's collector, and the process may be an agent's. So this is for
    stretches of pure computation: never wait inside it.
    """
    global _builders, _was_enabled
    with _lock:
        if not _builders:
            _was_enabled = gc.isenabled()
            gc.disable()
        _builders += 1
    try:
        yield
    finally:
        with _lock:
            _builders -= 1
            if not _builders and _was_enabled:
                gc.enable()
