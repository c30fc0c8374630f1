"""`state.safetensors`: all that a run needs to carry on as if it had never stopped."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from hearts_baselines.config import ADJUSTABLE, Config, number
from hearts_baselines.run.budget import Spent
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import LOG_TENSOR, Row, as_csv
from hearts_baselines.stored import BUDGETS, as_newest, with_full_names
from hearts_env.common.errors import BadValue, whole_number
from hearts_env.common.printing import EXCERPT, escaped
from hearts_env.networks.files import (
    NEWEST_VERSION,
    TRAINING_STATE,
    CheckpointError,
    read_arrays,
    read_header,
)
from hearts_env.networks.tensors import read_tensors, write_tensors

DAMAGED = "its metadata is damaged"
KEPT = "kept."  # begins the name of a tensor that has a row for each worker


def write_state(
    path: Path,
    settings: dict[str, Any],
    spent: Spent,
    sources: dict[str, str],
    log: list[Row],
    tensors: dict[str, Tensor],
    played: Tensor,
) -> None:
    """`played` is (workers, moves, tables): the cards since the tables were last dealt afresh."""
    metadata = {"settings": settings, "spent": dataclasses.asdict(spent), "sources": sources}
    version = {"format_version": NEWEST_VERSION[TRAINING_STATE]}
    text = torch.frombuffer(bytearray(as_csv(log)), dtype=torch.uint8)  # too long for the header
    tensors = tensors | {"played": played, LOG_TENSOR: text}
    write_tensors(path, TRAINING_STATE, tensors, version | metadata)


def _read_metadata(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise FileNotFoundError(f"There is no run to resume: {path} is missing.")
    metadata, _ = read_header(path, TRAINING_STATE)
    metadata.setdefault("sources", {})  # format 1 has none
    if not all(isinstance(metadata.get(part), dict) for part in ("settings", "spent", "sources")):
        raise CheckpointError(path, DAMAGED)
    return metadata


def read_settings(path: Path) -> dict[str, Any]:
    """A run's settings, as the newest format has them."""
    return as_newest(_read_metadata(path)["settings"])


def read_spent(path: Path) -> Spent:
    saved = _read_metadata(path)["spent"]
    try:
        # Format 1 does not count its stages, and an update plays one at most.
        spent = Spent(**{"stages": saved["updates"]} | saved)
        whole_number("updates", spent.updates, 0)
        for name, value in dataclasses.asdict(spent).items():
            number(name, value)
    except (KeyError, TypeError, ValueError):
        raise CheckpointError(path, DAMAGED) from None
    return spent


def check_resumable(folder: Folder, config: Config, settings: dict[str, Any]) -> None:
    path = folder.state
    saved, spent = read_settings(path), read_spent(path)
    _check_unedited(folder, settings)
    for name, value in with_full_names(settings).items():  # one that the file lacks is newer
        if name not in ADJUSTABLE and (was := saved.get(name, value)) != value:
            raise BadValue(
                f"Cannot resume {path.parent} with {name}={json.dumps(value)}: the run has "
                f"{json.dumps(was)}. Only these may change: {', '.join(ADJUSTABLE)}."
            )
    if spent.share_of(config) == 1 and any(saved.get(name) != settings[name] for name in BUDGETS):
        raise BadValue(
            f"The budget is the run's total, and it has already taken {spent.steps:,} "
            f"steps in {spent.seconds / 60:.3g} minutes. Give a larger one."
        )


def _check_unedited(folder: Folder, settings: dict[str, Any]) -> None:
    """The state holds the settings, so an edit to `config.json` would be ignored and then lost."""
    if not folder.config.exists():
        return
    remedy = "Undo the edit or delete that file, and give any new setting as a flag."
    try:
        shown = dict(json.loads(folder.config.read_bytes()))
    except (TypeError, ValueError, RecursionError):
        raise BadValue(f"Cannot resume: {folder.config} is not valid JSON. {remedy}") from None
    stored = _read_metadata(folder.state)["settings"]
    for name in stored | shown:
        if shown.get(name) not in (stored.get(name), settings.get(name, stored.get(name))):
            raise BadValue(
                f"Cannot resume: {folder.config} was edited to say {escaped(name, EXCERPT)}="
                f"{json.dumps(shown.get(name))}, where the run has {json.dumps(stored.get(name))}. "
                f"{remedy}"
            )


def check_sources(path: Path, sources: dict[str, str]) -> dict[str, str]:
    """Returns the saved ones. Only those in both count, as a `Pool` may gain and lose members."""
    saved = _read_metadata(path)["sources"]
    if changed := [what for what, digest in sources.items() if saved.get(what, digest) != digest]:
        raise BadValue(
            f"Cannot resume {path.parent}, as this has changed since it was saved: "
            f"{'; '.join(sorted(changed))}. Put it back, or begin a new run with --start-from "
            f"{path.parent} and another --out."
        )
    return saved


def restore(path: Path, tensors: dict[str, Tensor], workers: int, tables: int) -> Tensor:
    """Copy the saved values into `tensors`, and return the cards played."""
    _, shapes = read_header(path, TRAINING_STATE)
    if len(played := shapes.get("played", ())) != 3 or played[::2] != (workers, tables):
        raise CheckpointError(path, "its record of the cards played is damaged")
    learned = {name for name in shapes if not name.startswith(KEPT)} - {"played", LOG_TENSOR}
    if "optimizer.count" in shapes:
        _restore_with_one_count(path, tensors)
    elif spare := learned - tensors.keys():
        raise CheckpointError(path, f"it holds {min(spare)}, which this network lacks")
    else:
        copy_saved(path, tensors)
    return torch.tensor(read_arrays(path, ["played"], finite=False)["played"])


def read_kept(path: Path, like: dict[str, Tensor], workers: int) -> dict[str, Tensor]:
    """Every worker's saved value of each tensor in `like`."""
    rows = {KEPT + name: each.expand(workers, *each.shape) for name, each in like.items()}
    saved = read_tensors(path, read_header(path, TRAINING_STATE)[1], rows)
    return {name: saved[KEPT + name] for name in like}


def copy_saved(path: Path, tensors: dict[str, Tensor]) -> None:
    for name, saved in read_tensors(path, read_header(path, TRAINING_STATE)[1], tensors).items():
        tensors[name].copy_(saved)


def _restore_with_one_count(path: Path, tensors: dict[str, Tensor]) -> None:
    """Format 1 may count SOAP's steps once for all the parameters."""
    count = torch.zeros((), dtype=torch.int64)
    others = {name: tensor for name, tensor in tensors.items() if not name.endswith(".count")}
    copy_saved(path, others | {"optimizer.count": count})
    for name in tensors.keys() - others.keys():
        has_learned = tensors[name.removesuffix("count") + "variance"].any()
        tensors[name].copy_(count * has_learned.cpu())
