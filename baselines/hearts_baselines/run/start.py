"""`start_from`: a new run that takes up a trained network."""

import dataclasses
from pathlib import Path

from torch.nn import functional

from hearts_baselines.config import Config
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.model import ActorCritic
from hearts_baselines.run.state import copy_saved
from hearts_env import make_policy
from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath
from hearts_env.networks.actors import Shape, is_built_in
from hearts_env.networks.checkpoints import USERS_OWN
from hearts_env.policies.names import parse_policy
from hearts_env.policies.pytorch import NetworkPolicy, load_checkpoint
from hearts_env.policies.trained import TrainedPolicy


def start_files(source: FilePath | None) -> list[Path]:
    """The checkpoint that `source` names, and then the state if it names a run's folder."""
    if source is None:
        return []
    if not isinstance(source, str):
        path = Path(source)
    elif (name := parse_policy(source)).kind in ("file", "unknown"):
        path = Path(name.target)
    elif isinstance(policy := make_policy(source), TrainedPolicy) and policy.path:
        path = policy.path
    else:
        raise BadValue(f"{name} is not a saved network, so a run cannot start from it.")
    return [Folder(path).policy, Folder(path).state] if path.is_dir() else [path]


def load_start(config: Config) -> NetworkPolicy:
    network = None if is_built_in(config.network) else config.network
    # A run on cards-v1 may start from a checkpoint that reads either version.
    is_upgrade = config.encoder == "cards-v1" and config.network in (None, "cards")
    encoder = None if is_upgrade else config.encoder
    return load_checkpoint(start_files(config.start_from)[0], encoder, network)


def copy_first_weights(model: ActorCritic, shape: Shape, config: Config) -> None:
    """The actor's weights, and the critic's too if they come from a run's folder."""
    if config.start_from is None:
        return
    start = load_start(config)
    weights = start.actor.state_dict()
    if _has_later_encoder(shape, start.shape):  # its new columns come last, and start at 0
        for name, ours in model.actor.state_dict().items():
            weights[name] = functional.pad(
                weights[name], (0, ours.shape[-1] - weights[name].shape[-1])
            )
    elif start.shape != shape and shape.network != USERS_OWN:
        raise BadValue(
            f"To start from {config.start_from}, the run needs its network={start.shape.network}, "
            f"width={start.shape.width} and depth={start.shape.depth}."
        )
    model.actor.load_state_dict(weights)
    for state in start_files(config.start_from)[1:]:
        copy_saved(state, model.critic.state_dict(prefix="model.critic."))


def _has_later_encoder(shape: Shape, start: Shape) -> bool:
    alike = shape == dataclasses.replace(start, inputs=shape.inputs)
    return alike and shape.network == "cards" and shape.inputs > start.inputs
