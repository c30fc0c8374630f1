"""Loading and launching kernels through the CUDA driver."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hearts_env.common.errors import missing_extra
from hearts_env.compiler.ptx import ENTRY, Specialisation, ptx_for

try:
    from cuda.bindings import driver
except ModuleNotFoundError as error:
    raise missing_extra("Running tables on a GPU", "cuda") from error

BLOCK_SIZE = 64  # threads; small blocks spread a few thousand tables over the whole GPU


def launch(gpu: int, stream: int, kernel: Specialisation, rows: int, values: Sequence[int]) -> None:
    """Queue a thread for each row on a stream, and do not wait. `values` are from `pack`."""
    # The driver takes each parameter's address, and has copied them all when it returns.
    slots = np.array(values, np.int64)
    addresses = slots.ctypes.data + slots.itemsize * np.arange(len(slots), dtype=np.uint64)
    grid, block = (-(-rows // BLOCK_SIZE), 1, 1), (BLOCK_SIZE, 1, 1)
    with _in_context(gpu):
        function, queue = _loaded(gpu, kernel), driver.CUstream(stream)
        _call(driver.cuLaunchKernel, function, *grid, *block, 0, queue, addresses.ctypes.data, 0)


def driver_version() -> int:
    return _call(driver.cuDriverGetVersion)


@functools.cache
def _loaded(gpu: int, kernel: Specialisation) -> Any:
    """The driver assembles the PTX for its GPU, and keeps the result in a cache of its own."""
    text = np.frombuffer(ptx_for(kernel) + b"\0", np.uint8)
    module = _call(driver.cuModuleLoadData, text.ctypes.data)
    return _call(driver.cuModuleGetFunction, module, ENTRY.encode())


@contextlib.contextmanager
def _in_context(gpu: int) -> Iterator[None]:
    """This thread may have another GPU's context, or none."""
    _call(driver.cuCtxPushCurrent, _primary_context(gpu))
    try:
        yield
    finally:
        driver.cuCtxPopCurrent()


@functools.cache
def _primary_context(gpu: int) -> Any:
    """The one that PyTorch uses."""
    _call(driver.cuInit, 0)
    return _call(driver.cuDevicePrimaryCtxRetain, _call(driver.cuDeviceGet, gpu))


def _call(function: Any, *arguments: Any) -> Any:
    status, *results = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"The CUDA driver's {function.__name__} failed with {status.name}.")
    return results[0] if results else None
