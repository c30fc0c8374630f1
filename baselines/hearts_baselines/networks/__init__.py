"""The networks that the trainers can name, and the one way to make any network.

A network is a PyTorch module that is made from an observation space. Its `forward(observation,
action_mask)` gives (n, 52) scores. docs/training.md describes the optional parts.
"""

import dataclasses
import functools
import pkgutil
from typing import Any, TypeAlias

from gymnasium import spaces
from torch import nn

from hearts_baselines.networks.built_in import (
    CARDS_ENCODERS,
    LANES,
    Cards,
    Mlp,
    Sequence,
    vocabulary_of,
)
from hearts_env.common.errors import BadType, BadValue, one_of, whole_number

# A name, "module:Class", a class or function that takes the observation space, or a module.
NetworkSpec: TypeAlias = Any

NETWORKS: dict[str, type[nn.Module]] = {"cards": Cards, "mlp": Mlp, "sequence": Sequence}
USERS_NETWORK = "custom"
WIDEST, DEEPEST, LARGEST_INPUT, LARGEST_VOCABULARY = 8192, 64, 1 << 24, 1 << 14


@dataclasses.dataclass(frozen=True)
class Shape:
    """What a checkpoint records of its network: enough to make a built-in one again."""

    network: str
    width: int
    depth: int
    inputs: int  # numbers in one observation
    vocabulary: int  # how many tokens the sequence network knows, and 0 for the others

    def __post_init__(self) -> None:
        one_of("network", self.network, [*NETWORKS, USERS_NETWORK])
        if whole_number("width", self.width, LANES, WIDEST) % LANES:
            raise BadValue(f"width must be a multiple of {LANES}, not {self.width}.")
        whole_number("depth", self.depth, 1, DEEPEST)
        whole_number("The size of an observation", self.inputs, 1, LARGEST_INPUT)
        least = int(self.network == "sequence")
        whole_number("The size of the vocabulary", self.vocabulary, least, LARGEST_VOCABULARY)


def is_built_in(network: NetworkSpec) -> bool:
    return isinstance(network, str) and network in NETWORKS


def shape_for(network: NetworkSpec, width: int, depth: int, encoder: Any) -> Shape:
    """The shape of a network that reads `encoder`, or an error if it cannot."""
    name, space = network if is_built_in(network) else USERS_NETWORK, encoder.space
    if name == "cards" and getattr(encoder, "name", None) not in CARDS_ENCODERS:
        raise BadValue("The cards network reads the cards encoder only; mlp reads any.")
    if name == "sequence" and (space.dtype.kind not in "iu" or space.low.min() < 0):
        raise BadValue("The sequence network needs an encoder of integers from 0, like tokens.")
    vocabulary = vocabulary_of(space) if name == "sequence" else 0
    return Shape(name, width, depth, int(space.low.size), vocabulary)


def make_network(network: NetworkSpec, space: spaces.Box, width: int, depth: int) -> nn.Module:
    """A module in evaluation mode. Never pass a `module:Class` that was read from a file."""
    if is_built_in(network):
        network = functools.partial(NETWORKS[network], width=width, depth=depth)
    elif isinstance(network, str):
        network = _import_network(network)
    try:
        module = network if isinstance(network, nn.Module) else network(space)
    except TypeError as error:
        raise BadType(
            f"Cannot make the network: {error}. Expected a class with __init__(self, "
            "observation_space), or a function that takes that space."
        ) from error
    if not isinstance(module, nn.Module):
        raise BadType(f"The network must be a torch.nn.Module, not {module!r:.40}.")
    return module.float().eval()


def _import_network(name: str) -> Any:
    if ":" not in name:
        one_of("network", name, [*NETWORKS, "module:Class"])
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise BadValue(f"Cannot load the network {name!r}: {error}.") from error
