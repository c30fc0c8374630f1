"""The safetensors files of `files.py`, read and written as PyTorch tensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_env.networks import files
from hearts_env.networks.files import CheckpointError, Shapes


def write_tensors(
    path: Path, kind: str, tensors: Mapping[str, Tensor], metadata: Mapping[str, Any]
) -> None:
    arrays = {name: as_array(tensor) for name, tensor in tensors.items()}
    files.write_arrays(path, kind, arrays, metadata)


def as_array(tensor: Tensor) -> NDArray[Any]:
    """NumPy lacks bf16 and the 8-bit floats. float32 holds each of their values exactly."""
    if tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float64):
        tensor = tensor.float()
    return tensor.numpy(force=True)


def read_tensors(
    path: Path, shapes: Shapes, like: Mapping[str, Tensor], finite: bool = False
) -> dict[str, Tensor]:
    """The file's tensors of the names in `like`. Its `shapes` are checked before any is read."""
    if reason := files.shape_mismatch(shapes, shapes_of(like)):
        raise CheckpointError(path, reason)
    return {
        name: torch.tensor(array) for name, array in files.read_arrays(path, like, finite).items()
    }


def shapes_of(tensors: Mapping[str, Tensor]) -> Shapes:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}
