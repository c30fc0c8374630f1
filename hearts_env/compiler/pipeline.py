"""Numba's compiler, less the work that this package's kernels do not need."""

import contextlib
import gc
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# These serve closures, `with` blocks and array expressions, none of which a kernel may hold.
_UNUSED_PASSES = ("WithLifting", "InlineClosureLikes", "NopythonRewrites")


class _HelperLibrary(JITCodeLibrary):
    """A helper's code, which is optimised and assembled only as part of the kernels that call it.

    Numba would do both for each helper, and again for each helper that leads to it.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


def compile_options(**flags: bool) -> Any:
    """Options for `numba.njit` that set these compiler flags.

    Numba compiles a helper once for each set of options among its callers. Flags that the pipeline
    sets are hidden from helpers, so all their callers look alike.
    """

    class Pipeline(Compiler):
        def define_pipelines(self) -> Any:
            state = self.state
            for name, value in flags.items():
                setattr(state.flags, name, value)
            if state.flags.no_cpython_wrapper:
                name = state.func_id.func_qualname
                state.library = _HelperLibrary(state.targetctx.codegen(), name)
            (pipeline,) = super().define_pipelines()
            pipeline.passes = [p for p in pipeline.passes if p[0].__name__ not in _UNUSED_PASSES]
            pipeline.finalize()
            return [pipeline]

    no_wrappers = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    return {"_nrt": False, "error_model": "numpy", "pipeline_class": Pipeline, **no_wrappers}


@contextlib.contextmanager
def without_gc() -> Iterator[None]:
    """Compiling makes millions of objects, and collecting them as it goes takes a tenth of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
