"""A trained actor as a policy, and the checkpoint that holds it."""

import copy
import dataclasses
import os
import warnings
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.parameter import is_lazy

from hearts_baselines.config import encoder_for
from hearts_baselines.files import (
    CheckpointError,
    check_shapes,
    read_header,
    read_tensors,
    write_tensors,
)
from hearts_baselines.networks import USERS_NETWORK, NetworkSpec, Shape, make_network, shape_for
from hearts_env import Rules, Views, make_encoder
from hearts_env.agents.checkpoints import shipped_weights
from hearts_env.encoders import BuiltInEncoder, EncoderSpec
from hearts_env.engine.state import EPISODES, clone
from hearts_env.errors import one_of
from hearts_env.policies.scoring import ScoringPolicy

EXPERT = shipped_weights("expert")
KIND = "policy"
USERS_ENCODER = "custom"


class NetworkPolicy(ScoringPolicy):
    """Plays by the scores of `actor`, a network in evaluation mode."""

    def __init__(
        self, actor: nn.Module, shape: Shape, encoder: EncoderSpec, rules: Rules, episode: str
    ) -> None:
        super().__init__(type(actor).__name__)
        self.actor, self.shape, self.encoder = actor, shape, make_encoder(encoder)
        self.rules, self.episode = rules, episode
        self._rules_met = {rules}

    def scores(self, views: Views) -> NDArray[Any]:
        return self._scores(views, self.actor, torch.float32)

    def exact_scores(self, views: Views) -> NDArray[Any] | None:
        if self.shape.network == USERS_NETWORK:  # it may cast to single precision itself
            return None
        return self._scores(views, copy.deepcopy(self.actor).double(), torch.float64)

    def save(self, path: Path, training: dict[str, Any]) -> None:
        metadata = {
            "shape": dataclasses.asdict(self.shape),
            "encoder": encoder_name(self.encoder),
            "rules": dataclasses.asdict(self.rules),
            "episode": self.episode,
            "training": training,
        }
        write_tensors(path, KIND, self.actor.state_dict(), metadata)

    @torch.no_grad()
    def _scores(self, views: Views, actor: nn.Module, precision: torch.dtype) -> NDArray[Any]:
        if len(views) and views.rules not in self._rules_met:
            self._warn_of(views.rules)
        if (views.packed["is_match"] != (in_match := self.episode == "match")).any():
            views = _as_first_hands(views, in_match)
        device = next(iter(actor.state_dict().values()), torch.empty(0)).device
        observation = torch.from_numpy(self.encoder(views))
        observation = observation.to(device, precision if observation.is_floating_point() else None)
        mask = torch.from_numpy(views.action_mask).to(device, torch.bool)
        return actor(observation, mask).cpu().numpy()

    def _warn_of(self, rules: Rules) -> None:
        self._rules_met.add(rules)
        trained, now = dataclasses.asdict(self.rules), dataclasses.asdict(rules)
        changes = [f"{k}={v!r} (now {now[k]!r})" for k, v in trained.items() if v != now[k]]
        warnings.warn(
            f"{self.name} was trained under other rules, and may play worse: {', '.join(changes)}.",
            stacklevel=2,
        )


def _as_first_hands(views: Views, in_match: bool) -> Views:
    """Show a network the kind of episode that it knows. Inputs it has never seen are noise."""
    packed = clone(views.packed)
    packed["is_match"] = in_match
    packed["scores"] *= in_match
    return Views(packed, views.rules)


def encoder_name(encoder: Any) -> str:
    return encoder.name if isinstance(encoder, BuiltInEncoder) else USERS_ENCODER


def load_checkpoint(
    path: str | os.PathLike[str], encoder: EncoderSpec | None = None, network: NetworkSpec = None
) -> NetworkPolicy:
    """Load a `policy.safetensors`. Your own encoder or network must be given again."""
    path = Path(path)
    metadata, shapes = read_header(path, KIND)
    try:
        shape, rules = Shape(**metadata["shape"]), Rules(**metadata["rules"])
        episode = one_of("episode", metadata["episode"], EPISODES)
        saved = encoder_for(shape.network, metadata["encoder"]).removesuffix("-v0")
        # Not `make_encoder`, which would import a name that came from the file.
        built_in = None if saved == USERS_ENCODER else BuiltInEncoder(saved)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        reason = (
            f"its metadata is damaged or from a newer version ({type(error).__name__}: {error})"
        )
        raise CheckpointError(path, reason) from None
    reader = built_in if encoder is None else make_encoder(encoder_for(shape.network, encoder))
    if reader is None:
        raise CheckpointError(
            path,
            "it was trained with your own encoder, which must be given again: "
            "hearts_baselines.policy.load_checkpoint(path, encoder=...)",
        )
    if shape.network == "cards":  # its older files give the size of `compact`
        shape = dataclasses.replace(shape, inputs=reader.space.low.size)
    _check_encoder(path, reader, saved, shape)
    actor = _load_network(path, shapes, shape, reader.space, network)
    policy = NetworkPolicy(actor, shape, reader, rules, episode)
    policy.name = str(path)
    return policy


def _load_network(
    path: Path, shapes: dict[str, tuple[int, ...]], shape: Shape, space: Any, network: NetworkSpec
) -> nn.Module:
    if (is_users := shape.network == USERS_NETWORK) and network is None:
        reason = "it holds your own network, whose class must be given again (network=...)"
        raise CheckpointError(path, reason)
    if not is_users and network not in (None, shape.network):
        raise CheckpointError(path, f"it holds the built-in {shape.network} network, not your own")
    # One of ours allocates nothing until the file is known to fit its shape.
    with torch.device("cpu" if is_users else "meta"):
        actor = make_network(
            network if is_users else shape.network, space, shape.width, shape.depth
        )
    ours = actor.state_dict()
    check_shapes(path, shapes, {name: t for name, t in ours.items() if not is_lazy(t)})
    if odd := shapes.keys() ^ ours.keys():
        raise CheckpointError(path, f"only one of it and {type(actor).__name__} has {min(odd)}")
    actor.load_state_dict(read_tensors(path, list(ours)), assign=not is_users)
    for name, parameter in actor.named_parameters():
        if not parameter.isfinite().all():
            raise CheckpointError(path, f"{name} holds infinity")
    return actor.float()


def _check_encoder(path: Path, encoder: Any, saved: str, shape: Shape) -> None:
    if (name := encoder_name(encoder).removesuffix("-v0")) != saved:
        raise CheckpointError(path, f"it was trained with the {saved} encoder, not with {name}")
    try:
        needed = shape_for(shape.network, shape.width, shape.depth, encoder)
    except ValueError as error:
        raise CheckpointError(path, f"its network does not fit its encoder ({error})") from None
    if needed != shape:
        reason = f"its network, which reads {shape.inputs} numbers, does not fit {encoder.space}"
        raise CheckpointError(path, reason)


def load_expert() -> NetworkPolicy:
    """The agent that ships with the package. docs/expert.md is its model card."""
    return load_checkpoint(EXPERT)
