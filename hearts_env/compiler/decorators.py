"""How the package compiles: `kernel` for code that Python calls, helpers for the rest.

None may allocate an array, which lets Numba leave out reference counting altogether.
"""

from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from hearts_env.compiler.background import KERNELS
from hearts_env.compiler.cache import CACHE_FOLDER, KernelCache, fingerprint
from hearts_env.compiler.notice import announcing
from hearts_env.compiler.pipeline import compile_options, without_gc

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = ParamSpec("Arguments")

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise ImportError("hearts-env cannot run without compiling. Unset NUMBA_DISABLE_JIT.")


_WITH_GIL = compile_options(no_cpython_wrapper=False)
_WITHOUT_GIL = compile_options(no_cpython_wrapper=False, release_gil=True)
CALLED = compile_options()
INLINED = compile_options(forceinline=True)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk where that is possible."""
    return _cached(function, _WITHOUT_GIL)


def small_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL, since it is done sooner than the GIL can be released."""
    return _cached(function, _WITH_GIL)


def row_kernel(function: Callable[Concatenate[int, Arguments], None]) -> Callable[Arguments, None]:
    """A kernel that calls `function(row, *arguments)` for each row of its last argument.

    The CPU loops over the rows, and a GPU gives each a thread, so no row may depend on another.
    `specialised` and `job_for` take its arguments as one tuple.
    """
    helper(function)

    def loop(*arguments: Any) -> None:
        for row in range(len(arguments[-1])):
            function(row, *arguments)  # type: ignore[call-arg]

    loop.__module__ = function.__module__
    loop.__name__ = loop.__qualname__ = function.__name__
    dispatcher: Any = _cached(loop, _WITHOUT_GIL, function)
    dispatcher.row_function = function
    return dispatcher


def _cached(function: Function, options: Any, source: Callable[..., Any] | None = None) -> Function:
    """`source` is the function whose file the cache follows, if that is not `function`."""
    dispatcher: Any = numba.njit(**options)(function)
    run_compiler = dispatcher._compiler.compile

    def compile_with_notice(*arguments: Any) -> Any:
        with announcing(function.__module__, CACHE_FOLDER is not None), without_gc():
            return run_compiler(*arguments)

    dispatcher._compiler.compile = compile_with_notice
    KERNELS[function.__module__, function.__name__] = dispatcher
    if CACHE_FOLDER is not None:
        dispatcher._cache = KernelCache(source or function, CACHE_FOLDER)
    return cast(Function, dispatcher)


def specialised(function: Function, *arguments: Any) -> Function:
    """A kernel compiled for the types of `arguments`, which it then never checks again.

    Checking costs more than a small kernel's work. Any other type would corrupt memory, so this is
    only for arrays that the package made itself. The result cannot be pickled.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(_type_of, arguments))))


_ARRAY_TYPES: dict[Any, Any] = {}


def _type_of(argument: Any) -> Any:
    """`numba.typeof`, which takes milliseconds for each array of records."""
    if isinstance(argument, tuple):
        return numba.types.BaseTuple.from_types([*map(_type_of, argument)], type(argument))
    if type(argument) is not np.ndarray:
        return numba.typeof(argument)
    kind = argument.dtype, argument.ndim, argument.flags.num
    if kind not in _ARRAY_TYPES:
        _ARRAY_TYPES[kind] = numba.typeof(argument)
    return _ARRAY_TYPES[kind]


def helper(function: Function) -> Function:
    """Make a function callable from kernels. It is compiled only with a kernel that uses it."""
    return _registered(function, INLINED)


def large_helper(function: Function) -> Function:
    """A helper that is called, not copied into its callers, which would slow their compiling."""
    return _registered(function, CALLED)


def _registered(function: Function, options: Any) -> Function:
    fingerprint(function.__code__.co_filename)  # now, since the file may change once imported
    return register_jitable(**options)(function)
