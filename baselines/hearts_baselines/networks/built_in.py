"""Our three networks. The trainers know no more of them than they do of a user's."""

import math
from collections.abc import Callable

import torch
from gymnasium import spaces
from torch import Tensor, nn

from hearts_env import make_encoder
from hearts_env.integrations.networks import CardNetwork, Trunk, scaler

CARDS = 52
CARDS_ENCODERS = ("cards-v0", "cards-v1")
LANES = 16  # layers are multiples of this, to fill a CPU's vectors
HEADS, TOKEN_SIZE = 4, 16
WIDEST_COMPILED = 512  # beyond this, PyTorch multiplies faster
OUTPUT_GAIN = 0.1  # so that a new actor is close to uniform, and a new critic close to zero


class Cards(CardNetwork):
    """Scores each legal card with one shared head, from its features, its suit and the table."""

    shared_with_critic = "trunk"

    def __init__(self, observation_space: spaces.Box, width: int = 128, depth: int = 1) -> None:
        versions = {make_encoder(name).space.shape: name for name in CARDS_ENCODERS}
        super().__init__(versions[observation_space.shape], width, depth)

    def for_acting(self) -> Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None:
        return self.compiled() if self.from_table.in_features <= WIDEST_COMPILED else None


class Mlp(nn.Module):
    """The plain reference: the observation in, 52 scores out. It takes any encoder."""

    shared_with_critic = "trunk"

    def __init__(self, observation_space: spaces.Box, width: int = 128, depth: int = 1) -> None:
        super().__init__()
        self.scale = scaler(observation_space)
        self.trunk = Trunk(observation_space.low.size, width, depth)
        self.output = nn.Linear(width, CARDS)
        initialise(self)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        inputs = self.scale(observation).reshape(-1, self.trunk.first.in_features)
        return self.output(self.trunk(inputs.to(self.output.weight.dtype)))


class Sequence(nn.Module):
    """Sums up which tokens are present, then attends to them in their order, `depth` times.

    One query a head, in place of one a token, makes it fast enough to train on a CPU.
    """

    shared_with_critic = "trunk"

    def __init__(self, observation_space: spaces.Box, width: int = 128, depth: int = 1) -> None:
        super().__init__()
        length, vocabulary = observation_space.low.size, vocabulary_of(observation_space)
        self.present = nn.Linear(vocabulary, width)
        self.tokens = nn.Embedding(vocabulary, TOKEN_SIZE)
        self.places = nn.Embedding(length, TOKEN_SIZE)
        self.ages = nn.Embedding(length + 1, TOKEN_SIZE)
        self.queries = nn.ModuleList(nn.Linear(width, HEADS * TOKEN_SIZE) for _ in range(depth))
        self.answers = nn.ModuleList(nn.Linear(HEADS * TOKEN_SIZE, width) for _ in range(depth))
        self.trunk = Trunk(width, width, 1)
        self.output = nn.Linear(width, CARDS)
        initialise(self)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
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
        return self.output(self.trunk(hidden))


def vocabulary_of(space: spaces.Box) -> int:
    return int(space.high.max()) + 1


def initialise(network: nn.Module) -> None:
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear):
            nn.init.orthogonal_(layer.weight, OUTPUT_GAIN if name == "output" else 1)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def _look_up(embedding: nn.Embedding, indices: Tensor) -> Tensor:
    """The same as `embedding(indices)`, with a much faster gradient on a CPU."""
    return embedding.weight.index_select(0, indices.flatten()).view(*indices.shape, TOKEN_SIZE)
