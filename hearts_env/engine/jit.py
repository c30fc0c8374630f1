"""How the package compiles: `kernel` for code that Python calls, helpers for the rest.

None may allocate an array, which lets Numba leave out reference counting altogether.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: Any = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
KERNEL_SOURCES = ("engine/*.py", "bots/*.py", "encoders/*.py", "envs/kernels.py")
_config: Any = numba.config  # its settings are made at run time

if _config.DISABLE_JIT:
    raise ImportError("hearts-env cannot run without compiling. Unset NUMBA_DISABLE_JIT.")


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


class _KernelCache(FunctionCache):
    """Numba's cache, kept in `CACHE_FOLDER` and safe for processes that compile at once."""

    def __init__(self, function: Callable[..., Any]) -> None:
        users_folder, _config.CACHE_DIR = _config.CACHE_DIR, str(CACHE_FOLDER)
        try:
            super().__init__(function)
        finally:
            _config.CACHE_DIR = users_folder

    def save_overload(self, sig: Any, data: Any) -> None:
        from filelock import FileLock  # slow to import, and only needed after compiling

        # Unlocked, two processes can give one file name to two signatures.
        try:
            with FileLock(f"{CACHE_FOLDER}/lock"):
                super().save_overload(sig, data)
        except OSError:
            pass  # a full disk costs the next process a compile and nothing more


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk where that is possible."""
    dispatcher: Any = numba.njit(nogil=True, **OPTIONS)(function)
    if CACHE_FOLDER is not None:
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def specialised(function: Function, *arguments: Any) -> Function:
    """A kernel compiled for the types of `arguments`, which it then never checks again.

    Checking costs more than stepping one table. Any other type would corrupt memory, so this is
    only for arrays that the package made itself. The result cannot be pickled.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, arguments))))


def helper(function: Function) -> Function:
    """Make a function callable from kernels. It is compiled only with a kernel that uses it."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def large_helper(function: Function) -> Function:
    """A helper that is called, not copied into its callers, which would slow their compiling."""
    return register_jitable(**OPTIONS)(function)
