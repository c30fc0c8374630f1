"""A trained actor as a policy, and the checkpoint that holds it."""

import copy
import dataclasses
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hearts_baselines.files import (
    CheckpointError,
    check_shapes,
    read_header,
    read_tensors,
    write_tensors,
)
from hearts_baselines.networks import ACTORS, Actor, Shape
from hearts_env import Policy, Rules, Views, make_encoder
from hearts_env.agents.checkpoints import shipped_weights
from hearts_env.encoders import BuiltInEncoder, EncoderSpec
from hearts_env.engine.state import EPISODES, clone
from hearts_env.errors import one_of
from hearts_env.policies import on_turn

EXPERT = shipped_weights("expert")
KIND = "policy"
USERS_ENCODER = "custom"
CLOSE_CALL = 2e-4  # well above the rounding error of a score in single precision


class NetworkPolicy(Policy):
    """Plays the legal card that `actor` scores highest."""

    def __init__(self, actor: Actor, encoder: EncoderSpec, rules: Rules, episode: str) -> None:
        self.actor, self.encoder = actor, make_encoder(encoder)
        self.rules, self.episode = rules, episode
        self._rules_met = {rules}

    def act(self, views: Any) -> NDArray[np.int64]:
        views = on_turn(views)
        best, ranked = self._scores(views, self.actor).topk(2)
        cards = ranked[:, 0].numpy().copy()
        # Rounding varies with the batch and the CPU. Double precision keeps it out of the play.
        if (close := (best[:, 0] - best[:, 1] < CLOSE_CALL).numpy()).any():
            exact = copy.deepcopy(self.actor).double()
            cards[close] = self._scores(views[close], exact).argmax(1).numpy()
        return cards

    def probabilities(self, views: Any) -> NDArray[np.float32]:
        """(n, 52), exactly 0 for an illegal card."""
        return self._scores(on_turn(views), self.actor).softmax(1).numpy()

    def save(self, path: Path, training: dict[str, Any]) -> None:
        metadata = {
            "shape": dataclasses.asdict(self.actor.shape),
            "encoder": encoder_name(self.encoder),
            "rules": dataclasses.asdict(self.rules),
            "episode": self.episode,
            "training": training,
        }
        write_tensors(path, KIND, self.actor.state_dict(), metadata)

    @torch.inference_mode()
    def _scores(self, views: Views, actor: Actor) -> Tensor:
        if len(views) and views.rules not in self._rules_met:
            self._warn_of(views.rules)
        if (views.packed["is_match"] != (in_match := self.episode == "match")).any():
            views = _as_first_hands(views, in_match)
        mask = views.action_mask
        scores, _ = actor(actor.read(self.encoder(views), mask), mask)
        return scores.cpu()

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


def shape_for(network: str, width: int, depth: int, encoder: Any) -> Shape:
    """The shape of a network that reads `encoder`, or an error if it cannot."""
    space, name = encoder.space, encoder_name(encoder)
    if network == "cards" and name != "compact-v0":
        raise ValueError("The cards network reads the compact encoder only; mlp reads any.")
    are_tokens = space.dtype.kind in "iu" and space.low.min() >= 0
    if network == "sequence" and not are_tokens:
        raise ValueError("The sequence network needs an encoder of integers from 0, like tokens.")
    vocabulary = int(space.high.max()) + 1 if network == "sequence" else 0
    return Shape(network, width, depth, int(space.low.size), vocabulary)


def load_checkpoint(
    path: str | os.PathLike[str], encoder: EncoderSpec | None = None
) -> NetworkPolicy:
    """Load a `policy.safetensors`. One trained with your own encoder needs it given again."""
    path = Path(path)
    metadata, shapes = read_header(path, KIND)
    try:
        shape, rules = Shape(**metadata["shape"]), Rules(**metadata["rules"])
        episode = one_of("episode", metadata["episode"], EPISODES)
        saved = metadata["encoder"]
        # Not `make_encoder`, which would import a name that came from the file.
        built_in = None if saved == USERS_ENCODER else BuiltInEncoder(saved.removesuffix("-v0"))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        reason = (
            f"its metadata is damaged or from a newer version ({type(error).__name__}: {error})"
        )
        raise CheckpointError(path, reason) from None
    reader = built_in if encoder is None else make_encoder(encoder)
    if reader is None:
        raise CheckpointError(
            path,
            "it was trained with your own encoder, which must be given again: "
            "hearts_baselines.policy.load_checkpoint(path, encoder=...)",
        )
    _check_encoder(path, reader, saved, shape)
    with torch.device("meta"):  # allocates nothing until the file is known to fit the shape
        actor = ACTORS[shape.network](shape)
    check_shapes(path, shapes, actor.state_dict())
    weights = read_tensors(path, list(actor.state_dict()))
    actor.load_state_dict({name: tensor.float() for name, tensor in weights.items()}, assign=True)
    policy = NetworkPolicy(actor, reader, rules, episode)
    policy.name = str(path)
    return policy


def _check_encoder(path: Path, encoder: Any, saved: str, shape: Shape) -> None:
    if (name := encoder_name(encoder)) != saved:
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
