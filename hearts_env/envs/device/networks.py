"""Networks as opponents on a device."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.common.errors import BadValue
from hearts_env.compiler.linear import LANES, Layer
from hearts_env.encoders import BuiltInEncoder
from hearts_env.encoders.kernels import encode_views
from hearts_env.engine.cards import CARDS
from hearts_env.engine.state import VIEW
from hearts_env.envs.device import UnsupportedOnDevice
from hearts_env.envs.device.backends import Backend, Cpu
from hearts_env.envs.device.kernels import show_to_network
from hearts_env.game.view import Views
from hearts_env.networks.checkpoints import encoder_name
from hearts_env.networks.forward import CardLayers, score_cards
from hearts_env.networks.modules import CardNetwork
from hearts_env.policies import Policy
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.protocol import has_hooks
from hearts_env.policies.pytorch import NetworkPolicy
from hearts_env.policies.scoring import HUGE
from hearts_env.policies.trained import CardsPolicy


def check_opponent(policy: Policy) -> None:
    if isinstance(policy, CompiledBot):
        return
    if not isinstance(policy, CardsPolicy | NetworkPolicy):
        reason = "it chooses its cards in Python"
    elif not isinstance(policy.encoder, BuiltInEncoder):
        reason = "its encoder runs in Python"
    elif policy.has_memory or has_hooks(policy):
        reason = "its memory is kept in Python"
    else:
        return
    raise UnsupportedOnDevice(
        f"The opponent {policy.name} cannot play on a device, because {reason}. The built-in bots, "
        "PyTorch networks without memory and one pool of those can. For any other opponent, use "
        "device=None."
    )


class DeviceNetwork:
    """Plays as its policy's `act` does, apart from near-ties, with no view copied to the host."""

    def __init__(self, policy: Any, backend: Backend, example: Views) -> None:
        """`example` has the rules and the kind of episode that it will play."""
        self._policy, self._backend = policy, backend
        policy.warn_of_rules(example.rules)
        self._as_match = bool(policy.as_trained(example).packed["is_match"][0])
        self._module = _module_for(policy, backend)

    def act(self, tables: Any, places: Tensor) -> Tensor:
        """A legal card for the seat to move at each of these places in `tables`."""
        policy, backend, n = self._policy, self._backend, len(places)
        space, temperature = policy.encoder.space, policy.temperature
        views = backend.empty((n,), VIEW)
        masks = backend.empty((n, CARDS), np.dtype(np.int8))
        draws = backend.empty((n if temperature else 0, CARDS), np.dtype(np.float64))
        observations = backend.empty((n, *space.shape), space.dtype)
        shared = self._as_match, policy.rng_key, tables
        backend.launch(show_to_network, shared, (backend.array(places), draws, masks, views))
        backend.launch(encode_views, (), (views, policy.encoder.layout, observations))

        legal = backend.tensor(masks) != 0
        scores = self._score(backend.tensor(observations), legal.clone())
        scores = scores.double().clamp(-HUGE, HUGE).masked_fill(~legal, -math.inf)
        if scores.isnan().any():
            raise policy.divergence_error()
        if temperature:
            noise = backend.tensor(draws).log().neg().log()
            scores = scores - scores.amax(1, keepdim=True) - temperature * noise
        return scores.argmax(1)

    def _score(self, observations: Tensor, masks: Tensor) -> Tensor:
        if self._module is None:
            return torch.from_numpy(score_cards(self._policy.layers, observations.numpy()))
        with torch.no_grad(), torch.autocast(masks.device.type, enabled=False):
            scores = self._module(observations, masks)
        if not isinstance(scores, Tensor) or scores.shape != masks.shape:
            raise BadValue(
                f"{self._policy.name} must return one tensor of shape {tuple(masks.shape)}: a "
                f"score for each of the {CARDS} cards."
            )
        return scores


def _module_for(policy: Any, backend: Backend) -> nn.Module | None:
    """None for the compiled forward pass, which is the faster on the CPU and runs nowhere else."""
    if isinstance(policy, CardsPolicy):
        if isinstance(backend, Cpu):
            return None
        return card_module(encoder_name(policy.encoder), policy.layers).to(backend.device)
    if all(each.device == backend.device for each in policy.actor.state_dict().values()):
        return policy.actor
    return policy.snapshot().actor.to(backend.device)


def card_module(encoder: str, layers: CardLayers) -> CardNetwork:
    """The PyTorch module that scores cards as these layers do."""
    panels = len(layers.first)
    width, depth = LANES * panels, len(layers.trunk) // panels
    with torch.device("meta"):  # so that no weights are drawn
        module = CardNetwork(encoder, width, depth)
    card_size = module.from_card.in_features
    packed = {
        "suit": layers.suit,
        "trunk.first": layers.first,
        **{f"trunk.layers.{n}": each for n, each in enumerate(np.split(layers.trunk, depth))},
        "from_table": layers.from_table,
        "from_card": layers.from_card[:, : card_size + 1],
        "from_suit": layers.from_card[:, card_size:],
        "card": layers.card,
        "output": layers.output,
    }
    # The norm's gain and bias have been folded into `from_table`.
    weights = {"trunk.norm.weight": np.ones(width), "trunk.norm.bias": np.zeros(width)}
    for name, layer in packed.items():
        weights[f"{name}.weight"], weights[f"{name}.bias"] = _unpack(layer)
    tensors = {
        name: torch.tensor(weights[name][: len(each)], dtype=torch.float32)
        for name, each in module.state_dict().items()
    }
    module.load_state_dict(tensors, assign=True)
    return module.eval()


def _unpack(layer: Layer) -> tuple[Any, Any]:
    """The (outputs, inputs) weights and the biases, with any outputs that fill the last panel."""
    matrix = layer.transpose(0, 2, 1).reshape(-1, layer.shape[1])
    return matrix[:, :-1], matrix[:, -1]
