"""Saying what is being compiled, once the user has waited for a while."""

import contextlib
import logging
import sys
import threading
import time
from collections.abc import Iterator

QUIET_SECONDS = 2.0  # of compiling, over all kernels, before the wait is explained
_CACHED = " Compiled code is cached, so this happens only once."
_UNCACHED = " To have it cached, set NUMBA_CACHE_DIR to a folder that can be written."

# Numba compiles under one lock, so only one thread at a time uses these.
_seconds_spent = 0.0
_announced: set[str] = set()


@contextlib.contextmanager
def announcing(module: str, cached: bool) -> Iterator[None]:
    """Time a wait for one of a module's kernels. It or its package has a `KERNEL_LABEL`."""
    global _seconds_spent
    timer = threading.Timer(QUIET_SECONDS - _seconds_spent, _announce, (module, cached))
    start = time.monotonic()
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        _seconds_spent += time.monotonic() - start


def _announce(module: str, cached: bool) -> None:
    package = sys.modules.get(module.rpartition(".")[0])
    package_label = getattr(package, "KERNEL_LABEL", "supporting code")
    label = getattr(sys.modules.get(module), "KERNEL_LABEL", package_label)
    if label not in _announced:
        advice = "" if _announced else _CACHED if cached else _UNCACHED
        _announced.add(label)
        logging.getLogger("hearts_env").warning("Compiling %s for hearts-env.%s", label, advice)
