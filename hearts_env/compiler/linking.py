"""Large functions that are compiled once, and that kernels call through a pointer.

Numba compiles a helper again inside everything that leads to it, which can take seconds.
"""

import ctypes
from collections.abc import Callable
from typing import Any, cast

import llvmlite.binding
import numba
import numpy as np
from numba import types
from numba.core import cgutils

from hearts_env.compiler.background import Job
from hearts_env.compiler.decorators import Function, kernel
from hearts_env.compiler.intrinsics import intrinsic

_LINKED: dict[Any, tuple[Job, ctypes.c_void_p]] = {}


def linked(*kinds: Any) -> Callable[[Function], Function]:
    """For a function that returns an integer. Call `link` before a kernel needs it.

    Each parameter is described by its dtype, or if it is an array by an example.
    """
    parameters = tuple(
        numba.typeof(kind) if isinstance(kind, np.ndarray) else numba.from_dtype(kind)
        for kind in kinds
    )

    def decorate(function: Function) -> Function:
        # Cached kernels find the pointer by its name, as its address differs in each process.
        symbol, pointer = f"{function.__module__}.{function.__name__}", ctypes.c_void_p()
        llvmlite.binding.add_symbol(symbol, ctypes.addressof(pointer))

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            convention = context.call_conv
            kind = convention.get_function_type(types.int64, parameters).as_pointer()
            module = builder.module
            place = module.globals.get(symbol) or cgutils.add_global_variable(module, kind, symbol)
            target = builder.load(place)
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, target)):
                convention.return_user_exc(builder, RuntimeError, (f"{symbol} is not linked",))
            given = cgutils.unpack_tuple(builder, args[0])
            status, result = convention.call_function(
                builder, target, types.int64, parameters, given
            )
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        @intrinsic
        def call(typing_context: Any, *arguments: Any) -> Any:
            return types.int64(types.StarArgTuple.from_types(parameters)), generate

        _LINKED[call] = (kernel(function), types.int64(*parameters)), pointer
        return cast(Function, call)

    return decorate


def job_for_linked(function: Callable[..., int]) -> Job:
    return _LINKED[function][0]


def link(function: Callable[..., int]) -> None:
    """Compile a `linked` function or load it from the cache, unless this process already has."""
    (dispatcher, signature), pointer = _LINKED[function]
    if not pointer.value:
        dispatcher.compile(signature)
        (compiled,) = dispatcher.overloads.values()
        pointer.value = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
