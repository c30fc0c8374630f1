"""Compiling a `row_kernel` for NVIDIA's GPUs. No part of this needs a GPU.

The LLVM IR that Numba makes for the CPU is given an entry point and retargeted to PTX. Numba passes
an array as a list of numbers, so the entry point takes those, and `pack` lists them.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba
import numpy as np

from hearts_env.compiler.cache import cached_bytes, fingerprint
from hearts_env.compiler.decorators import CALLED
from hearts_env.compiler.dispatch import staged
from hearts_env.compiler.linking import job_for_linked
from hearts_env.compiler.notice import announcing
from hearts_env.compiler.pipeline import without_gc

ENTRY = "run_rows"
_TRIPLE = "nvptx64-nvidia-cuda"
_OLDEST_GPU, _PTX_VERSION = "sm_70", "+ptx78"  # newer GPUs and drivers run it too

# Numba calls the C library for this, and a GPU has none. Both round it correctly.
_SQRT_IR = """
declare double @llvm.sqrt.f64(double)

define double @sqrt(double %square) {
  %root = call double @llvm.sqrt.f64(double %square)
  ret double %root
}
"""

# A function that fails, as a bounds check makes it, stops the GPU with an error.
_ENTRY_IR = """
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.trap()
declare i32 @"{function}"(ptr, ptr, i64, {parameters})

define ptx_kernel void @{entry}({parameters}) {{
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %block_size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %block_size
  %index = add i32 %first, %thread
  %row = zext i32 %index to i64
  %result = alloca ptr
  %error = alloca ptr
  %status = call i32 @"{function}"(ptr %result, ptr %error, i64 %row, {parameters})
  %failed = icmp ne i32 %status, 0
  br i1 %failed, label %stop, label %end
stop:
  call void @llvm.trap()
  unreachable
end:
  ret void
}}
"""


class DeviceArray(NamedTuple):
    """A contiguous array on a GPU, in the memory of a PyTorch tensor."""

    tensor: Any
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Specialisation(NamedTuple):
    """All that a kernel's PTX depends on."""

    kernel: Any
    kinds: tuple[Any, ...]  # of its arguments
    links: tuple[Callable[..., int], ...]  # the `linked` functions that it may call


def specialise(kernel: Any, arguments: Sequence[Any], links: Sequence[Any]) -> Specialisation:
    """An argument is a `DeviceArray`, a layout, an int or a bool."""
    return Specialisation(kernel, tuple(map(_kind_of, arguments)), tuple(links))


def _kind_of(argument: Any) -> Any:
    if isinstance(argument, DeviceArray):
        return _array_kind(argument.dtype, len(argument.shape))
    if isinstance(argument, np.ndarray):
        return _layout_kind(argument.dtype)
    return {bool: numba.boolean, int: numba.int64}[type(argument)]


@functools.cache
def _array_kind(dtype: np.dtype[Any], dimensions: int) -> Any:
    return numba.typeof(np.empty((0,) * dimensions, dtype))


@functools.cache
def _layout_kind(dtype: np.dtype[Any]) -> Any:
    return numba.typeof(staged(np.empty(0, dtype)))


def pack(arguments: Sequence[Any]) -> list[int]:
    """The values of the entry point's parameters."""
    values = []
    for argument in arguments:
        if isinstance(argument, int):
            values.append(int(argument))
            continue
        shape, itemsize = argument.shape, argument.dtype.itemsize
        address = argument.tensor.data_ptr() if isinstance(argument, DeviceArray) else 0
        strides = [itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        # The zeros are for the owners of an array's memory, which no kernel looks at.
        values += [0, 0, math.prod(shape), itemsize, address, *shape, *strides]
    return values


def ptx_for(specialisation: Specialisation) -> bytes:
    """The PTX of a kernel whose entry point is `ENTRY`, from the cache if it is there."""
    kernel, kinds, links = specialisation
    function = kernel.row_function
    sources = fingerprint(function.__code__.co_filename), fingerprint(__file__)

    def compile_now() -> bytes:
        with announcing(function.__module__, cached=True), without_gc():
            return _retarget(*row_module(specialisation))

    key = f"{sources} {kinds} {[*map(_symbol_of, links)]}"
    return cached_bytes(f"{function.__name__}.ptx", key, compile_now)


def row_module(specialisation: Specialisation) -> tuple[Any, str]:
    """An LLVM module that needs nothing else, and the name of its function for one row."""
    kernel, kinds, links = specialisation
    function = kernel.row_function

    def run_row(row: int, arguments: Any) -> None:
        if row < len(arguments[-1]):  # the last block has threads to spare
            function(row, *arguments)

    module, name = _module_of(run_row, (numba.int64, numba.types.Tuple(kinds)))
    # A `linked` function's pointer becomes a constant, and so its calls become direct.
    pointers = []
    for link in links:
        dispatcher, signature = job_for_linked(link)
        its_module, its_name = _module_of(dispatcher.py_func, signature)
        module.link_in(its_module)
        pointers.append(f'declare i32 @"{its_name}"()')
        pointers.append(f'@"{_symbol_of(link)}" = constant ptr @"{its_name}"')
    _link_text(module, "\n".join(pointers))
    unused = (each.name for each in module.global_variables if each.is_declaration)
    nulls = [f'@"{each}" = constant ptr null' for each in unused if each.startswith("hearts_env.")]
    _link_text(module, "\n".join(nulls))
    return module, name


def _symbol_of(link: Callable[..., int]) -> str:
    function = job_for_linked(link)[0].py_func
    return f"{function.__module__}.{function.__name__}"


def _module_of(function: Callable[..., Any], signature: Any) -> tuple[Any, str]:
    dispatcher = numba.njit(**CALLED)(function)
    dispatcher.compile(signature)
    (compiled,) = dispatcher.overloads.values()
    if compiled.library.has_dynamic_globals:
        raise TypeError(f"{function.__name__} reads an array of the host's, which a GPU cannot.")
    return llvm.parse_assembly(compiled.library.get_llvm_str()), compiled.fndesc.llvm_func_name


def _link_text(module: Any, text: str) -> None:
    added = llvm.parse_assembly(text)
    added.triple, added.data_layout = module.triple, module.data_layout
    module.link_in(added)


def _retarget(module: Any, function: str) -> bytes:
    """Each float operation keeps its own rounding, so the results are the CPU's to the last bit."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(_TRIPLE)
    machine = target.create_target_machine(_OLDEST_GPU, _PTX_VERSION, opt=3)
    module.triple, module.data_layout = _TRIPLE, str(machine.target_data)

    _result, _error, _row, *packed = module.get_function(function).arguments
    parameters = ", ".join(f"{each.type} %p{place}" for place, each in enumerate(packed))
    _link_text(module, _ENTRY_IR.format(entry=ENTRY, function=function, parameters=parameters))
    _link_text(module, _SQRT_IR)
    for place, each in enumerate([*module.functions, *module.global_variables]):
        if not each.is_declaration and each.name != ENTRY:
            each.linkage = "internal"
            each.name = f"local_{place}"  # PTX allows few characters in a name
    module.verify()

    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    return machine.emit_assembly(module).encode()
