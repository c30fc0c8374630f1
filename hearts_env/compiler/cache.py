"""Keeping compiled kernels on disk."""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from hearts_env.compiler.background import PLANS
from hearts_env.compiler.notice import announcing

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^ *(?:from|import) hearts_env\.([\w.]+)(?: import (\([^)]*|.*))?", re.M)
_config: Any = numba.config  # its settings are made at run time


def _writable_cache_folder() -> Path | None:
    root = _config.CACHE_DIR or platformdirs.user_cache_dir("hearts-env", appauthor=False)
    checks = "-checked" if _config.BOUNDSCHECK else ""
    folder = Path(root, f"numba-{numba.__version__}-{sys.implementation.cache_tag}{checks}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


CACHE_FOLDER = _writable_cache_folder()


@functools.cache
def _inputs(source: Path) -> tuple[bytes, list[Path]]:
    """A file's hash, and the package's files that it imports or names as data."""
    text, named = source.read_bytes(), []
    if source.suffix == ".py":
        for module, names in _IMPORT.findall(text):
            path = _PACKAGE.joinpath(*module.decode().split("."))
            named += [path.with_suffix(".py"), path / "__init__.py"]
            named += [path / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
        named += [source.with_name(name.decode()) for name in re.findall(rb"[\w-]+\.npy", text)]
    return hashlib.sha256(text).digest(), [path for path in named if path.is_file()]


@functools.cache
def fingerprint(file: str) -> str:
    """A hash of a file and all that it imports, as they were when first asked about."""
    waiting = [Path(file)]
    hashes: dict[Path, bytes] = {}
    while waiting:
        if (source := waiting.pop()) not in hashes:
            hashes[source], imported = _inputs(source)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(hashes.values()))).hexdigest()


def read_cached(file: Path) -> bytes | None:
    """What `write_cached` wrote, unless it is missing or damaged."""
    try:
        return zlib.decompress(file.read_bytes())
    except (OSError, zlib.error):
        return None


def write_cached(file: Path, data: bytes) -> None:
    """The file is renamed into place once it is whole.

    It is compressed for the sake of zlib's checksum, since damaged machine code would load without
    complaint.
    """
    partial = file.with_suffix(f".{uuid.uuid4().hex}")
    with contextlib.suppress(OSError):  # a full disk only costs the next process a compile
        try:
            partial.write_bytes(zlib.compress(data))
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)


def cached_bytes(name: str, key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, or what it gave before under this name and key."""
    if CACHE_FOLDER is None:
        return make()
    file = CACHE_FOLDER / f"{_digest(key)}-{name}"
    if (data := read_cached(file)) is None:
        write_cached(file, data := make())
    return data


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]


class KernelCache(NullCache):
    """One file for each kernel and signature, so that no index or lock is needed."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function = function
        self._sources = fingerprint(function.__code__.co_filename)
        self._folder = folder

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        file = self.file_for(signature, context)
        for plan in () if file.exists() else PLANS.copy():
            with announcing(self._function.__module__, cached=True):
                plan.before_compiling(file)
        if (saved := read_cached(file)) is None:
            return None
        rtsys.initialize(context)  # Numba would `refresh`, which imports its whole compiler
        return CompileResult._rebuild(context, *pickle.loads(saved))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        write_cached(self.file_for(signature, compiled.target_context), dumps(compiled._reduce()))

    def file_for(self, signature: Any, context: Any) -> Path:
        key = f"{self._sources} {signature} {context.codegen().magic_tuple()}"
        return self._folder / f"{self._function.__name__}-{_digest(key)}.kernel"
