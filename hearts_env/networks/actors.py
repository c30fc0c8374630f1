"""The networks that have names, and the one way to make any network.

A network is a PyTorch module that is made from an observation space. Its `forward(observation,
action_mask)` gives (n, 52) scores. One with memory is called as `states.py` shows.
docs/training.md describes the optional parts.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from gymnasium import spaces
from torch import Tensor, nn

from hearts_env.common.errors import BadType, BadValue, one_of, unknown, whole_number
from hearts_env.common.names import import_attribute, names_attribute
from hearts_env.compiler.linear import LANES
from hearts_env.encoders import Encoder, make_encoder
from hearts_env.encoders.cards_layout import LAYOUTS
from hearts_env.engine.cards import CARDS
from hearts_env.networks.checkpoints import CARDS_NETWORK, USERS_OWN, encoder_name
from hearts_env.networks.forward import DEEPEST, WIDEST
from hearts_env.networks.modules import CardNetwork, Trunk, initialise, scaler

# A name, "module:Class", a module, or a class or function that takes the observation space.
NetworkSpec: TypeAlias = str | nn.Module | Callable[[spaces.Box], nn.Module]

HEADS, TOKEN_SIZE = 4, 16
MEMORY_SHARE = 4  # a GRU's state is its width over this
LARGEST_INPUT, LARGEST_VOCABULARY = 1 << 24, 1 << 14
WIDEST_COMPILED = 512  # beyond this, PyTorch multiplies faster


class Cards(CardNetwork):
    """Scores each legal card with one shared head, from its features, its suit and the table."""

    def __init__(self, observation_space: spaces.Box, width: int = 128, depth: int = 1) -> None:
        versions = {make_encoder(name).space.shape: name for name in LAYOUTS}
        super().__init__(versions[observation_space.shape], width, depth)

    def scores_and_shared(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        return self.scores_and_summary(observation)

    def for_acting(self) -> Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None:
        return self.compiled() if self.from_table.in_features <= WIDEST_COMPILED else None


class _Sharing(nn.Module):
    """A network whose `scores_and_shared` also gives the hidden layer that the critic reads."""

    def scores_and_shared(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        return self.scores_and_shared(observation)[0]


class Mlp(_Sharing):
    """The plain reference: the observation in, 52 scores out. It takes any encoder."""

    def __init__(self, observation_space: spaces.Box, width: int = 128, depth: int = 1) -> None:
        super().__init__()
        self.scale = scaler(observation_space)
        self.trunk = Trunk(observation_space.low.size, width, depth)
        self.output = nn.Linear(width, CARDS)
        initialise(self, self.output)

    def scores_and_shared(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        inputs = self.scale(observation).reshape(-1, self.trunk.first.in_features)
        shared = self.trunk(inputs.to(self.output.weight.dtype))
        return self.output(shared), shared


class Gru(nn.Module):
    """`Mlp`, with a small GRU cell that reads its hidden layer and adds to it.

    What the cell adds starts at zero, so a new network plays as a new `Mlp` does.
    """

    def __init__(self, observation_space: spaces.Box, width: int = 128, depth: int = 1) -> None:
        super().__init__()
        self.scale = scaler(observation_space)
        self.trunk = Trunk(observation_space.low.size, width, depth)
        self.output = nn.Linear(width, CARDS)
        initialise(self, self.output)
        self.cell = nn.GRUCell(width, width // MEMORY_SHARE)
        self.recall = nn.Linear(self.cell.hidden_size, width, bias=False)
        nn.init.zeros_(self.recall.weight)

    def initial_state(self, n: int) -> Tensor:
        return self.recall.weight.new_zeros(n, self.cell.hidden_size)

    def forward(
        self, observation: Tensor, action_mask: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor]:
        hidden = self.embed(observation)
        state = self.cell(hidden, state)
        return self.read_out(hidden, state)[0], state

    def embed(self, observation: Tensor) -> Tensor:
        """The cell's input. It needs no state, so a trainer can take all time steps at once."""
        inputs = self.scale(observation).reshape(-1, self.trunk.first.in_features)
        return self.trunk(inputs.to(self.output.weight.dtype))

    def read_out(self, hidden: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The scores and the layer that the critic reads, from the cell's input and output."""
        shared = hidden + self.recall(state)
        return self.output(shared), shared


class Sequence(_Sharing):
    """Sums up which tokens are present, then attends to them in their order, `depth` times.

    One query a head, in place of one a token, makes it fast enough to train on a CPU.
    """

    def __init__(self, observation_space: spaces.Box, width: int = 128, depth: int = 1) -> None:
        super().__init__()
        length = observation_space.low.size
        vocabulary = vocabulary_of(observation_space)
        self.present = nn.Linear(vocabulary, width)
        self.tokens = nn.Embedding(vocabulary, TOKEN_SIZE)
        self.places = nn.Embedding(length, TOKEN_SIZE)
        self.ages = nn.Embedding(length + 1, TOKEN_SIZE)
        self.queries = nn.ModuleList(nn.Linear(width, HEADS * TOKEN_SIZE) for _ in range(depth))
        self.answers = nn.ModuleList(nn.Linear(HEADS * TOKEN_SIZE, width) for _ in range(depth))
        self.trunk = Trunk(width, width, 1)
        self.output = nn.Linear(width, CARDS)
        initialise(self, self.output)

    def scores_and_shared(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        tokens = observation.reshape(-1, self.places.num_embeddings).long()
        ages = (tokens != 0).flip(1).cumsum(1).flip(1)  # 1 for the last token that is not padding
        sequence = _look_up(self.tokens, tokens) + _look_up(self.ages, ages) + self.places.weight
        present = sequence.new_zeros(tokens.shape[0], self.present.in_features)
        hidden = self.present(present.scatter_(1, tokens, 1)).relu_()
        for query, answer in zip(self.queries, self.answers, strict=True):
            asked = query(hidden).view(-1, HEADS, TOKEN_SIZE).to(sequence) / math.sqrt(TOKEN_SIZE)
            with torch.autocast(hidden.device.type, enabled=False):  # too small to gain by bf16
                found = (asked @ sequence.mT).softmax(2) @ sequence
            hidden = hidden + answer(found.flatten(1))
        shared = self.trunk(hidden)
        return self.output(shared), shared


def vocabulary_of(space: spaces.Box) -> int:
    return int(space.high.max()) + 1


def _look_up(embedding: nn.Embedding, indices: Tensor) -> Tensor:
    """The same as `embedding(indices)`, with a much faster gradient on a CPU."""
    return embedding.weight.index_select(0, indices.flatten()).view(*indices.shape, TOKEN_SIZE)


NETWORKS: dict[str, type[nn.Module]] = {
    CARDS_NETWORK: Cards,
    "mlp": Mlp,
    "gru": Gru,
    "sequence": Sequence,
}


@dataclasses.dataclass(frozen=True)
class Shape:
    """What a checkpoint records of its network: enough to make a built-in one again."""

    network: str
    width: int
    depth: int
    inputs: int  # numbers in one observation
    vocabulary: int  # how many tokens the sequence network knows, and 0 for the others

    def __post_init__(self) -> None:
        one_of("network", self.network, [*NETWORKS, USERS_OWN])
        if whole_number("width", self.width, LANES, WIDEST) % LANES:
            raise BadValue(f"width must be a multiple of {LANES}, not {self.width}.")
        whole_number("depth", self.depth, 1, DEEPEST)
        whole_number("The size of an observation", self.inputs, 1, LARGEST_INPUT)
        least = int(self.network == "sequence")
        whole_number("The size of the vocabulary", self.vocabulary, least, LARGEST_VOCABULARY)


def is_built_in(network: NetworkSpec | None) -> bool:
    return isinstance(network, str) and network in NETWORKS


def shape_for(network: NetworkSpec, width: int, depth: int, encoder: Encoder) -> Shape:
    """The shape of a network that reads `encoder`, or an error if it cannot."""
    name = str(network) if is_built_in(network) else USERS_OWN
    space = encoder.space
    if name == CARDS_NETWORK and encoder_name(encoder) not in LAYOUTS:
        raise BadValue("The cards network reads the cards encoder only; mlp reads any.")
    if name == "sequence" and (space.dtype.kind not in "iu" or space.low.min() < 0):
        raise BadValue("The sequence network needs an encoder of integers from 0, like tokens.")
    vocabulary = vocabulary_of(space) if name == "sequence" else 0
    return Shape(name, width, depth, int(space.low.size), vocabulary)


def make_network(network: NetworkSpec, space: spaces.Box, width: int, depth: int) -> nn.Module:
    """A module in evaluation mode. Never pass a `module:Class` that was read from a file."""
    if isinstance(network, str):
        network = _find_network(network, width, depth)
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


def _find_network(name: str, width: int, depth: int) -> Callable[[spaces.Box], nn.Module]:
    if names_attribute(name):
        return import_attribute(name)
    if name not in NETWORKS:
        raise BadValue(unknown("network", name, [*NETWORKS, "module:Class"]))
    return functools.partial(NETWORKS[name], width=width, depth=depth)
