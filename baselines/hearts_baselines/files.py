"""Safetensors files that say what they are, and are written whole or not at all."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

FORMAT_VERSION = 1
# One key, because safetensors writes several in no fixed order.
METADATA_KEY = "hearts_env"


class CheckpointError(ValueError):
    """A file that cannot be used, with the reason."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot load {path}: {reason}.")


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that a kill leaves the old file or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_tensors(
    path: Path, kind: str, tensors: Mapping[str, Tensor], metadata: Mapping[str, Any]
) -> None:
    header = {"format_version": FORMAT_VERSION, "kind": kind, **metadata}
    packed = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, save(packed, {METADATA_KEY: json.dumps(header)}))


def read_header(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, tuple[int, ...]]]:
    """A file's metadata and its tensors' shapes, without loading any tensor."""
    if not path.is_file():
        raise CheckpointError(path, "there is no such file")
    try:
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(METADATA_KEY)
            names = file.keys()
            shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
    except SafetensorError as error:
        reason = f"it is cut short, or is not a safetensors file ({error})"
        raise CheckpointError(path, reason) from None
    if text is None:
        raise CheckpointError(path, "it is a safetensors file that hearts-env did not write")
    try:
        metadata = json.loads(text)
        if (version := metadata["format_version"]) > FORMAT_VERSION:
            raise CheckpointError(
                path,
                f"it has format version {version}, and this hearts-env reads up to "
                f"{FORMAT_VERSION}; upgrade hearts-env",
            )
        if metadata["kind"] != kind:
            raise CheckpointError(path, f"it holds a {metadata['kind']}, not a {kind}")
    except (json.JSONDecodeError, KeyError, TypeError, RecursionError):
        raise CheckpointError(path, "its metadata is damaged") from None
    return metadata, shapes


def check_shapes(
    path: Path, shapes: Mapping[str, tuple[int, ...]], expected: Mapping[str, Tensor]
) -> None:
    for name, tensor in expected.items():
        if name not in shapes:
            raise CheckpointError(path, f"it lacks the tensor {name}")
        if shapes[name] != tuple(tensor.shape):
            reason = f"{name} has shape {shapes[name]}, where {tuple(tensor.shape)} is needed"
            raise CheckpointError(path, reason)


def read_tensors(path: Path, names: list[str]) -> dict[str, Tensor]:
    with safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name).clone() for name in names}
    for name, tensor in tensors.items():
        if not torch.isfinite(tensor.float()).all():
            raise CheckpointError(path, f"{name} holds NaN or infinity")
    return tensors
