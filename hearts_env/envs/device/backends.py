"""All that differs between devices: how a kernel is handed its arrays, and how it is launched.

An array is what a kernel takes: a NumPy array on the CPU, and a `DeviceArray` on a GPU.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.common.machine import in_shards
from hearts_env.compiler.ptx import DeviceArray, pack, specialise
from hearts_env.envs.device import UnsupportedOnDevice

try:
    import torch
    from torch import Tensor
except ModuleNotFoundError as error:
    raise missing_extra("Running tables on a device", "train") from error

_NAMES = ("bool", "uint8", "int8", "int32", "int64", "float32", "float64")
TORCH_DTYPES = {np.dtype(name): getattr(torch, name) for name in _NAMES}
_NUMPY_DTYPES = {theirs: ours for ours, theirs in TORCH_DTYPES.items()}


class Backend:
    device: torch.device

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        raise NotImplementedError

    def array(self, tensor: Tensor) -> Any:
        """The array in the memory of a contiguous tensor that is on this device."""
        raise NotImplementedError

    def tensor(self, array: Any) -> Tensor:
        """The tensor in the memory of an array of numbers."""
        raise NotImplementedError

    def bytes_of(self, array: Any) -> Tensor:
        """A flat tensor in the memory of any array, even one of records."""
        raise NotImplementedError

    def read(self, array: Any) -> NDArray[Any]:
        """The values on the host, which may be the array itself. A GPU is waited for."""
        raise NotImplementedError

    def write(self, array: Any, values: NDArray[Any]) -> None:
        raise NotImplementedError

    def launch(self, kernel: Any, shared: tuple, rows: tuple, links: Sequence[Any] = ()) -> None:
        """Run a `row_kernel`. Its arguments are those that all rows share, and then the rest."""
        raise NotImplementedError

    def is_capturing(self) -> bool:
        """Whether launches are being recorded in a CUDA graph."""
        return False

    def describe(self) -> str:
        return str(self.device)

    def upload(self, values: NDArray[Any]) -> Any:
        array = self.empty(values.shape, values.dtype)
        self.write(array, values)
        return array


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


class Cpu(Backend):
    device = torch.device("cpu")
    # With no Python in between, since a step calls these for each of its arrays.
    empty: Any = staticmethod(np.empty)
    array: Any = staticmethod(Tensor.numpy)
    tensor: Any = staticmethod(torch.from_numpy)
    read: Any = staticmethod(np.asarray)

    def __init__(self, threads: int) -> None:
        self._threads = threads

    def bytes_of(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(_bytes(array))

    def write(self, array: NDArray[Any], values: NDArray[Any]) -> None:
        _bytes(array)[:] = _bytes(values)  # PyTorch would wake its threads for this

    def launch(self, kernel: Any, shared: tuple, rows: tuple, links: Sequence[Any] = ()) -> None:
        if self._threads == 1:
            kernel(*shared, *rows)
        else:
            in_shards(functools.partial(kernel, *shared), rows, self._threads)


class Gpu(Backend):
    def __init__(self, device: torch.device) -> None:
        self.device = device

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> DeviceArray:
        if dtype.names:
            tensor = torch.empty((*shape, dtype.itemsize), dtype=torch.uint8, device=self.device)
        else:
            tensor = torch.empty(shape, dtype=TORCH_DTYPES[dtype], device=self.device)
        return DeviceArray(tensor, shape, dtype)

    def array(self, tensor: Tensor) -> DeviceArray:
        return DeviceArray(tensor, tuple(tensor.shape), _NUMPY_DTYPES[tensor.dtype])

    def tensor(self, array: DeviceArray) -> Tensor:
        return array.tensor

    def bytes_of(self, array: DeviceArray) -> Tensor:
        return array.tensor.flatten().view(torch.uint8)

    def read(self, array: DeviceArray) -> NDArray[Any]:
        return np.ndarray(array.shape, array.dtype, array.tensor.cpu().numpy())

    def write(self, array: DeviceArray, values: NDArray[Any]) -> None:
        self.bytes_of(array).copy_(torch.from_numpy(_bytes(values)))

    def launch(self, kernel: Any, shared: tuple, rows: tuple, links: Sequence[Any] = ()) -> None:
        arguments = *shared, *rows
        self.queue(specialise(kernel, arguments, links), rows[-1].shape[0], pack(arguments))

    def queue(self, kernel: Any, rows: int, values: list[int]) -> None:
        stream = torch.cuda.current_stream(self.device).cuda_stream
        _cuda().launch(self.device.index, stream, kernel, rows, values)

    def is_capturing(self) -> bool:
        with torch.cuda.device(self.device):
            return torch.cuda.is_current_stream_capturing()

    def describe(self) -> str:
        """Its model and its driver, which decide how PTX is assembled."""
        return f"{torch.cuda.get_device_name(self.device)} (CUDA {_cuda().driver_version()})"


@functools.cache
def _cuda() -> Any:
    from hearts_env.compiler import cuda  # which needs the `cuda` extra

    return cuda


def backend_for(device: Any, threads: int = 1) -> Backend:
    try:
        device = torch.device(device if isinstance(device, str | torch.device) else "")
    except RuntimeError:
        raise BadValue(
            f"device must be None, 'cpu', 'cuda', 'cuda:N' or a torch.device, not {device!r:.40}."
        ) from None
    if device.type == "cpu":
        return Cpu(threads)
    if device.type != "cuda":
        raise UnsupportedOnDevice(f"Tables run on 'cpu' or 'cuda', and not on '{device}'.")
    found = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if (device.index or 0) >= found:
        raise BadValue(
            f"There is no device '{device}': PyTorch {torch.__version__} finds {found} CUDA GPUs."
        )
    if torch.version.hip:
        raise UnsupportedOnDevice("Tables run on NVIDIA's GPUs only, and this one is AMD's.")
    index = torch.cuda.current_device() if device.index is None else device.index
    return Gpu(torch.device("cuda", index))
