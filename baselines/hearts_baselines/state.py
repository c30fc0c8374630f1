"""`state.safetensors`: all that a run needs to carry on as if it had never stopped."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_baselines import files
from hearts_baselines.config import number
from hearts_env.errors import whole_number

KIND = "training state"
DAMAGED = "its metadata is damaged"


@dataclasses.dataclass
class Spent:
    updates: int = 0
    steps: int = 0
    seconds: float = 0
    cpu_seconds: float = 0


def write_state(
    path: Path,
    settings: dict[str, Any],
    spent: Spent,
    tensors: dict[str, Tensor],
    played: NDArray[np.int8],
) -> None:
    """`played` is (workers, moves, tables): the cards since the tables were last dealt afresh."""
    metadata = {"settings": settings, "spent": dataclasses.asdict(spent)}
    files.write_tensors(path, KIND, tensors | {"played": torch.from_numpy(played)}, metadata)


def read_settings(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise FileNotFoundError(f"There is no run to resume: {path} is missing.")
    settings = files.read_header(path, KIND)[0].get("settings")
    if not isinstance(settings, dict):
        raise files.CheckpointError(path, DAMAGED)
    return settings


def read_spent(path: Path) -> Spent:
    metadata, _ = files.read_header(path, KIND)
    try:
        spent = Spent(**metadata["spent"])
        whole_number("updates", spent.updates, 0)
        for name, value in dataclasses.asdict(spent).items():
            number(name, value)
    except (KeyError, TypeError, ValueError):
        raise files.CheckpointError(path, DAMAGED) from None
    return spent


def restore(path: Path, tensors: dict[str, Tensor], workers: int, tables: int) -> NDArray[np.int8]:
    """Copy the saved values into `tensors`, and return the cards played."""
    _, shapes = files.read_header(path, KIND)
    if len(played := shapes.get("played", ())) != 3 or played[::2] != (workers, tables):
        raise files.CheckpointError(path, "its record of the cards played is damaged")
    copy_saved(path, tensors)
    return files.read_tensors(path, ["played"])["played"].numpy()


def copy_saved(path: Path, tensors: dict[str, Tensor]) -> None:
    files.check_shapes(path, files.read_header(path, KIND)[1], tensors)
    for name, saved in files.read_tensors(path, list(tensors)).items():
        tensors[name].copy_(saved)
