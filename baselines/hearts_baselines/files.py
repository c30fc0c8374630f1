"""The core's safetensors files, in tensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_env.common.files import write_atomically
from hearts_env.networks.files import (
    CheckpointError,
    Shapes,
    read_arrays,
    read_header,
    shape_mismatch,
    write_arrays,
)

__all__ = ["CheckpointError", "read_header", "write_atomically"]


def write_tensors(
    path: Path, kind: str, tensors: Mapping[str, Tensor], metadata: Mapping[str, Any]
) -> None:
    arrays = {name: _as_array(tensor) for name, tensor in tensors.items()}
    write_arrays(path, kind, arrays, metadata)


def _as_array(tensor: Tensor) -> NDArray[Any]:
    """NumPy lacks bf16 and the 8-bit floats. float32 holds each of their values exactly."""
    if tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float64):
        tensor = tensor.float()
    return tensor.numpy(force=True)


def shapes_of(tensors: Mapping[str, Tensor]) -> Shapes:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}


def check_shapes(path: Path, shapes: Shapes, expected: Mapping[str, Tensor]) -> None:
    if reason := shape_mismatch(shapes, shapes_of(expected)):
        raise CheckpointError(path, reason)


def read_tensors(path: Path, names: list[str], finite: bool = False) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in read_arrays(path, names, finite).items()}
