"""`start_from`: a new run that takes up a trained network."""

import os
from pathlib import Path
from typing import Any

from hearts_baselines.config import Config
from hearts_baselines.networks import USERS_NETWORK, Shape, is_built_in
from hearts_baselines.policy import EXPERT, NetworkPolicy, load_checkpoint
from hearts_baselines.training.folder import Folder
from hearts_baselines.training.model import ActorCritic
from hearts_baselines.training.state import copy_saved

EXPERT_NAMES = ("expert", "expert-v0")


def load_start(source: str | os.PathLike[str], encoder: Any, network: Any) -> NetworkPolicy:
    """The policy that `source` names: `"expert"`, a run's folder or a checkpoint."""
    path = EXPERT if source in EXPERT_NAMES else Path(source)
    path = Folder(path).policy if path.is_dir() else path
    return load_checkpoint(path, encoder, None if is_built_in(network) else network)


def copy_first_weights(model: ActorCritic, shape: Shape, config: Config) -> None:
    """The actor's weights, and the critic's too if they come from a run's folder."""
    if (source := config.start_from) is None:
        return
    start = load_start(source, config.chosen_encoder, config.network)
    if start.shape != shape and shape.network != USERS_NETWORK:
        raise ValueError(
            f"To start from {source}, the run needs its network={start.shape.network}, "
            f"width={start.shape.width} and depth={start.shape.depth}."
        )
    model.actor.load_state_dict(start.actor.state_dict())
    if source not in EXPERT_NAMES and os.path.isdir(source):
        copy_saved(Folder(Path(source)).state, model.critic.state_dict(prefix="model.critic."))
