"""Compiled card counting, which turns `compact` observations into inputs for the networks."""

import hashlib
from pathlib import Path

from hearts_env.engine import jit

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def kernel(function: jit.Function) -> jit.Function:
    """Cached under a name that follows this folder, as Numba misses edits to a callee's file."""
    function.__qualname__ += f"_{hashlib.sha256(_SOURCES).hexdigest()[:16]}"
    return jit.kernel(function)
