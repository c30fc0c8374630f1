"""Saying so when there is a wait for the compiler."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator

from hearts_env.compiler.cache import CACHE_FOLDER

QUIET_SECONDS = 2.0  # of compiling, over all kernels, before the wait is explained


class _CompileNotice:
    """Numba compiles under one lock, so only one thread is ever being timed."""

    spent = 0.0
    said = False

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        timer = threading.Timer(QUIET_SECONDS - self.spent, self._say)
        start = time.monotonic() - self.spent
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            self.spent = time.monotonic() - start

    def _say(self) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("hearts_env").warning(
                "Compiling the hearts-env kernels in use. %s",
                "They are cached, so this happens only once."
                if CACHE_FOLDER
                else "To have them cached, set NUMBA_CACHE_DIR to a folder that can be written.",
            )


announcing_a_wait = _CompileNotice().timing()  # a decorator for whatever compiles a kernel
