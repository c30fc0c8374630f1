"""Keeping compiled kernels on disk, and saying so when there is a wait for them."""

import contextlib
import hashlib
import inspect
import logging
import os
import pickle
import sys
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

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


class KernelCache(NullCache):
    """One file for each kernel and signature, so that no index or lock is needed.

    A file is renamed into place once it is whole. It is compressed for the sake of zlib's
    checksum, since damaged machine code would load without complaint.
    """

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function = function
        self._folder = folder

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        try:
            saved = pickle.loads(zlib.decompress(self._file(signature, context).read_bytes()))
        except (OSError, zlib.error):
            return None
        return CompileResult._rebuild(context, *saved)

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        file = self._file(signature, compiled.target_context)
        partial = file.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # a full disk only costs the next process a compile
            try:
                partial.write_bytes(zlib.compress(dumps(compiled._reduce())))
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)

    def _file(self, signature: Any, context: Any) -> Path:
        source = Path(inspect.getfile(self._function)).read_bytes()
        key = f"{signature} {context.codegen().magic_tuple()} {sys.implementation.cache_tag}"
        digest = hashlib.sha256(source + key.encode()).hexdigest()[:16]
        return self._folder / f"{self._function.__name__}-{digest}.kernel"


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
