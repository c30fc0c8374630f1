"""How the package compiles: `kernel` for code that Python calls, helpers for the rest.

None may allocate an array, which lets Numba leave out reference counting altogether.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from hearts_env.engine.cache import CACHE_FOLDER, KernelCache, announcing_a_wait

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config  # its settings are made at run time

if _config.DISABLE_JIT:
    raise ImportError("hearts-env cannot run without compiling. Unset NUMBA_DISABLE_JIT.")


def _options(**flags: bool) -> Any:
    """Numba compiles a helper once for each set of options among its callers. Flags that the
    pipeline sets are hidden from helpers, so that all their callers look alike.
    """

    class WithFlags(Compiler):
        def define_pipelines(self) -> Any:
            for name, value in flags.items():
                setattr(self.state.flags, name, value)
            return super().define_pipelines()

    no_wrappers = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    return {"_nrt": False, "error_model": "numpy", "pipeline_class": WithFlags, **no_wrappers}


_WITH_GIL = _options(no_cpython_wrapper=False)
_WITHOUT_GIL = _options(no_cpython_wrapper=False, release_gil=True)
_CALLED, INLINED = _options(), _options(forceinline=True)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk where that is possible."""
    return _cached(function, _WITHOUT_GIL)


def small_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL, since it is done sooner than the GIL can be released."""
    return _cached(function, _WITH_GIL)


def _cached(function: Function, options: Any) -> Function:
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._compiler.compile = announcing_a_wait(dispatcher._compiler.compile)
    if CACHE_FOLDER is not None:
        dispatcher._cache = KernelCache(function, CACHE_FOLDER)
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
    return register_jitable(**INLINED)(function)


def large_helper(function: Function) -> Function:
    """A helper that is called, not copied into its callers, which would slow their compiling."""
    return register_jitable(**_CALLED)(function)
