"""Keeping compiled kernels on disk, and saying so when there is a wait for them."""

import contextlib
import hashlib
import logging
import os
import pickle
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache, IndexDataCacheFile

KERNEL_SOURCES = (
    "engine/*.py",
    "bots/*.py",
    "inference/*.py",
    "inference/*.npy",
    "encoders/*.py",
    "agents/linear.py",
    "simulator/kernels.py",
)
QUIET_SECONDS = 2.0  # of compiling, over all kernels, before the wait is explained
_config: Any = numba.config  # its settings are made at run time


def _fingerprint() -> str:
    """Numba's own cache key misses edits to a callee in another file, and bounds checking."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{numba.__version__} {bool(_config.BOUNDSCHECK)}".encode())
    for pattern in KERNEL_SOURCES:
        for source in sorted(package.glob(pattern)):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _writable_cache_folder() -> Path | None:
    root = _config.CACHE_DIR or platformdirs.user_cache_dir("hearts-env", appauthor=False)
    folder = Path(root, _fingerprint())
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


CACHE_FOLDER = _writable_cache_folder()


class _CheckedFiles(IndexDataCacheFile):
    """Takes a damaged file for a missing one, so that its kernel is compiled and saved again.

    An entry holds its own key, since a rebuilt index reuses file names, and zlib's checksum,
    since damaged machine code would load without complaint.
    """

    def save(self, key: Any, data: Any) -> None:
        from filelock import FileLock  # slow to import, and only needed after compiling

        # A full disk costs the next process a compile and nothing more.
        with contextlib.suppress(OSError), FileLock(f"{CACHE_FOLDER}/lock"):
            super().save(key, zlib.compress(self._dump((key, data))))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # unpickling rubbish can raise anything
            saved_key, data = pickle.loads(zlib.decompress(super().load(key)))
            if saved_key == key:
                return data
        return None

    def _load_index(self) -> Any:
        with contextlib.suppress(Exception):
            return super()._load_index()
        return {}


class KernelCache(FunctionCache):
    """Numba's cache, kept in `CACHE_FOLDER` and safe for processes that compile at once."""

    def __init__(self, function: Callable[..., Any]) -> None:
        users_folder, _config.CACHE_DIR = _config.CACHE_DIR, str(CACHE_FOLDER)
        try:
            super().__init__(function)
        finally:
            _config.CACHE_DIR = users_folder
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)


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
