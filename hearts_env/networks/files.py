"""Safetensors files that say what they are, and are written whole or not at all."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from hearts_env.common.errors import BadValue
from hearts_env.common.files import write_atomically
from hearts_env.common.printing import EXCERPT, escaped

# The kinds of file. A policy is written in the earliest version that can hold its network.
POLICY, TRAINING_STATE = "policy", "training state"
USERS_OWN_VERSION, MEMORY_VERSION = 2, 3
NEWEST_VERSION = {POLICY: MEMORY_VERSION, TRAINING_STATE: 2}
# One key, because safetensors writes several in no fixed order.
METADATA_KEY = "hearts_env"

Shapes = dict[str, tuple[int, ...]]


class CheckpointError(BadValue):
    """A file that cannot be used, with the reason."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)

    def __str__(self) -> str:
        return "Cannot load {}: {}.".format(*self.args)


def header_text(kind: str, metadata: Mapping[str, Any]) -> str:
    """`metadata` names its `format_version` if that is not 1."""
    return json.dumps({"format_version": 1, "kind": kind, **metadata})


def parse_header(path: Path, text: str, kind: str) -> dict[str, Any]:
    try:
        metadata = json.loads(text)
        version, its_kind = metadata["format_version"], metadata["kind"]
        newer = version > NEWEST_VERSION[kind]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CheckpointError(path, "its metadata is damaged") from None
    if its_kind != kind:
        raise CheckpointError(path, f"it holds a {escaped(its_kind, EXCERPT)}, not a {kind}")
    if newer:
        raise CheckpointError(
            path,
            f"it has format version {version}, and this hearts-env reads up to "
            f"{NEWEST_VERSION[kind]}; upgrade hearts-env",
        )
    return metadata


def write_arrays(
    path: Path, kind: str, arrays: Mapping[str, NDArray[Any]], metadata: Mapping[str, Any]
) -> None:
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write_atomically(path, save(packed, {METADATA_KEY: header_text(kind, metadata)}))


def read_header(path: Path, kind: str) -> tuple[dict[str, Any], Shapes]:
    """A file's metadata and its tensors' shapes, without loading any tensor."""
    if not path.is_file():
        raise CheckpointError(path, "there is no such file")
    try:
        with safe_open(path, "np") as file:
            text = (file.metadata() or {}).get(METADATA_KEY)
            names = file.keys()
            shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
    except SafetensorError as error:
        reason = f"it is cut short, or is not a safetensors file ({error})"
        raise CheckpointError(path, reason) from None
    if text is None:
        raise CheckpointError(path, "it is a safetensors file that hearts-env did not write")
    return parse_header(path, text, kind), shapes


def shape_mismatch(shapes: Shapes, expected: Shapes) -> str | None:
    """Why a file with these shapes cannot give the tensors expected."""
    for name, shape in expected.items():
        if name not in shapes:
            return f"it lacks the tensor {name}"
        if shapes[name] != shape:
            return f"{name} has shape {shapes[name]}, where {shape} is needed"
    return None


def read_arrays(path: Path, names: Iterable[str], finite: bool) -> dict[str, NDArray[Any]]:
    """NaN is always refused. Infinity may be meant in a user's network, as in an attention mask."""
    arrays = {}
    with safe_open(path, "np") as file:
        for name in names:
            try:
                arrays[name] = array = file.get_tensor(name)
            except (TypeError, AttributeError, SafetensorError):
                kind = file.get_slice(name).get_dtype()
                raise CheckpointError(path, f"{name} is {kind}; convert it to float32") from None
            if np.isnan(array).any() or (finite and np.isinf(array).any()):
                raise CheckpointError(path, f"{name} holds NaN or infinity")
    return arrays
