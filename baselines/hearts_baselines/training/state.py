"""`state.safetensors`: all that a run needs to carry on as if it had never stopped."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_baselines import files
from hearts_baselines.config import ADJUSTABLE, BUDGETS, Config, encoder_for, number
from hearts_baselines.training.budget import Spent
from hearts_env.plugins import whole_number

KIND = "training state"
DAMAGED = "its metadata is damaged"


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
    """A run's settings, as today's code would have written them."""
    if not path.exists():
        raise FileNotFoundError(f"There is no run to resume: {path} is missing.")
    saved = files.read_header(path, KIND)[0].get("settings")
    if not isinstance(saved, dict):
        raise files.CheckpointError(path, DAMAGED)
    encoder = encoder_for(saved.get("network"), saved.get("encoder"))
    return {"then": [], "snapshots": Config.snapshots, "mix": None} | saved | {"encoder": encoder}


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


def check_resumable(path: Path, config: Config, settings: dict[str, Any]) -> None:
    saved, spent = read_settings(path), read_spent(path)
    for name, value in settings.items():  # one that the file lacks is newer than the run
        if name not in ADJUSTABLE and (was := saved.get(name, value)) != value:
            raise ValueError(
                f"Cannot resume {path.parent} with {name}={json.dumps(value)}: the run has "
                f"{json.dumps(was)}. Only these may change: {', '.join(ADJUSTABLE)}."
            )
    if spent.share_of(config) == 1 and any(saved.get(name) != settings[name] for name in BUDGETS):
        raise ValueError(
            f"The budget is the run's total, and it has already taken {spent.steps:,} "
            f"steps in {spent.seconds / 60:.3g} minutes. Give a larger one."
        )


def restore(path: Path, tensors: dict[str, Tensor], workers: int, tables: int) -> NDArray[np.int8]:
    """Copy the saved values into `tensors`, and return the cards played."""
    _, shapes = files.read_header(path, KIND)
    if len(played := shapes.get("played", ())) != 3 or played[::2] != (workers, tables):
        raise files.CheckpointError(path, "its record of the cards played is damaged")
    if "optimizer.count" in shapes:
        _restore_with_one_count(path, tensors)
    elif spare := shapes.keys() - tensors.keys() - {"played"}:
        raise files.CheckpointError(path, f"it holds {min(spare)}, which this network lacks")
    else:
        copy_saved(path, tensors)
    return files.read_tensors(path, ["played"])["played"].numpy()


def copy_saved(path: Path, tensors: dict[str, Tensor]) -> None:
    files.check_shapes(path, files.read_header(path, KIND)[1], tensors)
    for name, saved in files.read_tensors(path, list(tensors)).items():
        tensors[name].copy_(saved)


def _restore_with_one_count(path: Path, tensors: dict[str, Tensor]) -> None:
    """The first release counted SOAP's steps once for all the parameters."""
    count = torch.zeros((), dtype=torch.int64)
    others = {name: tensor for name, tensor in tensors.items() if not name.endswith(".count")}
    copy_saved(path, others | {"optimizer.count": count})
    for name in tensors.keys() - others.keys():
        has_learned = tensors[name.removesuffix("count") + "variance"].any()
        tensors[name].copy_(count * has_learned.cpu())
