"""`start_from`: a new run that takes up a trained network."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from torch.nn import functional

from hearts_baselines.config import Config
from hearts_baselines.networks import USERS_NETWORK, Shape, is_built_in
from hearts_baselines.policy import NetworkPolicy, load_checkpoint, shipped_weights
from hearts_baselines.training.folder import Folder
from hearts_baselines.training.model import ActorCritic
from hearts_baselines.training.state import copy_saved

SHIPPED = ("expert", "expert-v0", "expert-v1")


def load_start(source: str | os.PathLike[str], encoder: Any, network: Any) -> NetworkPolicy:
    """The policy that `source` names: a shipped network, a run's folder or a checkpoint."""
    path = shipped_weights(str(source)) if source in SHIPPED else Path(source)
    path = Folder(path).policy if path.is_dir() else path
    if encoder == "cards-v1" and network in (None, "cards"):
        encoder = None  # the checkpoint may read either version
    return load_checkpoint(path, encoder, None if is_built_in(network) else network)


def copy_first_weights(model: ActorCritic, shape: Shape, config: Config) -> None:
    """The actor's weights, and the critic's too if they come from a run's folder."""
    if (source := config.start_from) is None:
        return
    start = load_start(source, config.chosen_encoder, config.network)
    weights, later_encoder = start.actor.state_dict(), _has_later_encoder(shape, start.shape)
    if later_encoder:  # its new columns come last in each layer, and start with no weight
        for name, ours in model.actor.state_dict().items():
            weights[name] = functional.pad(
                weights[name], (0, ours.shape[-1] - weights[name].shape[-1])
            )
    elif start.shape != shape and shape.network != USERS_NETWORK:
        raise ValueError(
            f"To start from {source}, the run needs its network={start.shape.network}, "
            f"width={start.shape.width} and depth={start.shape.depth}."
        )
    model.actor.load_state_dict(weights)
    if source not in SHIPPED and os.path.isdir(source):
        copy_saved(Folder(Path(source)).state, model.critic.state_dict(prefix="model.critic."))


def _has_later_encoder(shape: Shape, start: Shape) -> bool:
    alike = shape == dataclasses.replace(start, inputs=shape.inputs)
    return alike and shape.network == "cards" and shape.inputs > start.inputs
