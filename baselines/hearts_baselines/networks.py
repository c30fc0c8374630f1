"""Actors, which score cards from one seat's observation, and a critic that sees all hands."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hearts_baselines.features.actor import CARD_FEATURES, SUIT_FEATURES, TABLE_FEATURES, describe
from hearts_baselines.features.critic import SEAT_FEATURES, describe_hands
from hearts_baselines.features.position import read_positions
from hearts_baselines.maths import ILLEGAL_SCORE, mask_scores
from hearts_env.engine.cards import CARDS, RANKS, SEATS
from hearts_env.errors import one_of, whole_number

WIDEST, DEEPEST, LARGEST_INPUT, LARGEST_VOCABULARY = 8192, 64, 1 << 24, 1 << 14
LANES = 16  # layers are multiples of this, to fill a CPU's vectors
HEADS, TOKEN_SIZE = 4, 16
OUTPUT_GAIN = 0.1  # so that a new actor is close to uniform, and a new critic close to zero

Mask = NDArray[np.int8]


@dataclasses.dataclass(frozen=True)
class Shape:
    """All that is needed to rebuild an actor."""

    network: str
    width: int
    depth: int
    inputs: int  # numbers in one observation
    vocabulary: int  # how many tokens there are, or 0 if observations are not tokens

    def __post_init__(self) -> None:
        one_of("network", self.network, ACTORS)
        if whole_number("width", self.width, LANES, WIDEST) % LANES:
            raise ValueError(f"width must be a multiple of {LANES}, not {self.width}.")
        whole_number("depth", self.depth, 1, DEEPEST)
        whole_number("The size of an observation", self.inputs, 1, LARGEST_INPUT)
        least = int(self.network == "sequence")
        whole_number("The size of the vocabulary", self.vocabulary, least, LARGEST_VOCABULARY)


class Actor(nn.Module):
    """`forward` gives (n, 52) scores, hopeless for illegal cards, and an (n, width) summary."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape

    def read(self, observation: NDArray[Any], mask: Mask) -> NDArray[Any]:
        """An observation in the form that `forward` takes, and that trainers store."""
        return observation.reshape(len(observation), self.shape.inputs)


class Trunk(nn.Module):
    """One layer to `width`, then `depth` layers with skips."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.first(inputs).relu_()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu_()
        return self.norm(hidden)


class MlpActor(Actor):
    """The plain reference: the observation in, 52 scores out. It takes any encoder."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.trunk = Trunk(shape.inputs, shape.width, shape.depth)
        self.output = nn.Linear(shape.width, CARDS)

    def forward(self, seen: NDArray[Any], mask: Mask) -> tuple[Tensor, Tensor]:
        inputs, legal = _tensors(self.output, seen.astype(np.float32, copy=False), mask)
        summary = self.trunk(inputs)
        return mask_scores(self.output(summary), legal), summary


class CardActor(Actor):
    """Scores each legal card with one shared head, from its features, its suit and the table."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        suit_width = card_width = _third(shape.width)
        self.suit = nn.Linear(SUIT_FEATURES, suit_width)
        self.trunk = Trunk(3 * suit_width + TABLE_FEATURES, shape.width, shape.depth)
        self.from_table = nn.Linear(shape.width, card_width)
        self.from_suit = nn.Linear(suit_width, card_width, bias=False)
        self.from_card = nn.Linear(CARD_FEATURES, card_width, bias=False)
        self.card = nn.Linear(card_width, card_width // 2)
        self.output = nn.Linear(card_width // 2, 1, bias=False)

    def read(self, observation: NDArray[Any], mask: Mask) -> NDArray[Any]:
        return read_positions(observation, mask)

    def forward(self, seen: NDArray[Any], mask: Mask) -> tuple[Tensor, Tensor]:
        table, suits, cards, slots = _tensors(self.output, *describe(seen))
        suits = self.suit(suits).relu()
        clubs, diamonds, hearts, spades = suits.unbind(1)
        # Clubs and diamonds play almost alike: summed, what is learned of one serves both.
        summary = self.trunk(torch.cat([clubs + diamonds, hearts, spades, table], 1))
        context = self.from_suit(suits) + self.from_table(summary)[:, None]
        own_suit = slots % mask.size // RANKS
        cards = self.from_card(cards).add_(context.flatten(0, 1).index_select(0, own_suit))
        legal_scores = self.output(self.card(cards.relu_()).relu_()).float().squeeze(1)
        scores = legal_scores.new_full((mask.size + 1,), ILLEGAL_SCORE)  # the last takes padding
        return scores.index_copy_(0, slots, legal_scores)[:-1].view(mask.shape), summary


class SequenceActor(Actor):
    """Sums up which tokens are present, then attends to them in their order, `depth` times.

    One query a head, in place of one a token, makes it fast enough to train on a CPU.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        width, heads = shape.width, HEADS * TOKEN_SIZE
        self.present = nn.Linear(shape.vocabulary, width)
        self.tokens = nn.Embedding(shape.vocabulary, TOKEN_SIZE)
        self.places = nn.Embedding(shape.inputs, TOKEN_SIZE)
        self.ages = nn.Embedding(shape.inputs + 1, TOKEN_SIZE)
        self.queries = nn.ModuleList(nn.Linear(width, heads) for _ in range(shape.depth))
        self.answers = nn.ModuleList(nn.Linear(heads, width) for _ in range(shape.depth))
        self.trunk = Trunk(width, width, 1)
        self.output = nn.Linear(width, CARDS)

    def forward(self, seen: NDArray[Any], mask: Mask) -> tuple[Tensor, Tensor]:
        tokens, legal = _tensors(self.output, seen.astype(np.int64, copy=False), mask)
        ages = (tokens != 0).flip(1).cumsum(1).flip(1)  # 1 for the last token that is not padding
        sequence = _look_up(self.tokens, tokens) + _look_up(self.ages, ages) + self.places.weight
        present = sequence.new_zeros(len(tokens), self.shape.vocabulary)
        hidden = self.present(present.scatter_(1, tokens, 1)).relu_()
        for query, answer in zip(self.queries, self.answers, strict=True):
            asked = query(hidden).view(-1, HEADS, TOKEN_SIZE).to(sequence) / math.sqrt(TOKEN_SIZE)
            with torch.autocast(hidden.device.type, enabled=False):  # too small to gain by bf16
                found = (asked @ sequence.mT).softmax(2) @ sequence
            hidden = hidden + answer(found.flatten(1))
        summary = self.trunk(hidden)
        return mask_scores(self.output(summary), legal), summary


ACTORS: dict[str, type[Actor]] = {"cards": CardActor, "mlp": MlpActor, "sequence": SequenceActor}


class Critic(nn.Module):
    """The reward still to come for the mover, left, across and right."""

    def __init__(self, summary_width: int) -> None:
        super().__init__()
        seat_width = _third(summary_width)
        width = 2 * seat_width
        self.seat = nn.Linear(SEAT_FEATURES, seat_width)
        self.from_seats = nn.Linear(SEATS * seat_width, width)
        self.from_actor = nn.Linear(summary_width, width, bias=False)
        self.hidden = nn.Linear(width, width // 2)
        self.output = nn.Linear(width // 2, SEATS)

    def forward(self, summary: Tensor, positions: NDArray[Any], hands: NDArray[Any]) -> Tensor:
        (seats,) = _tensors(self.output, describe_hands(positions, hands))
        hidden = self.from_seats(self.seat(seats).relu().flatten(1)) + self.from_actor(summary)
        return self.output(self.hidden(hidden.relu_()).relu_()).float()


class Decisions(NamedTuple):
    """Moments at which a seat must choose. The actor is given the first two fields only."""

    seen: NDArray[Any]  # from `Actor.read`
    mask: Mask
    positions: NDArray[Any]
    hands: NDArray[np.int64]


class ActorCritic(nn.Module):
    def __init__(self, shape: Shape, seed: int, bf16: bool = False) -> None:
        super().__init__()
        self.bf16 = bf16
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.actor = ACTORS[shape.network](shape)
            self.critic = Critic(shape.width)
            for name, layer in self.named_modules():
                if isinstance(layer, nn.Linear):
                    gain = OUTPUT_GAIN if name.endswith("output") else 1
                    nn.init.orthogonal_(layer.weight, gain)
                    if layer.bias is not None:
                        nn.init.zeros_(layer.bias)

    def autocast(self) -> torch.autocast:
        device = self.critic.output.weight.device
        return torch.autocast(device.type, torch.bfloat16, enabled=self.bf16)

    def forward(self, decisions: Decisions) -> tuple[Tensor, Tensor]:
        """(n, 52) scores and (n, 4) values."""
        with self.autocast():
            scores, summary = self.actor(decisions.seen, decisions.mask)
            return scores, self.critic(summary, decisions.positions, decisions.hands)


def _third(width: int) -> int:
    return LANES * math.ceil(width / 3 / LANES)


def _tensors(layer: nn.Linear, *arrays: NDArray[Any]) -> list[Tensor]:
    """The arrays on the device of `layer`, and those of floats in its precision."""
    tensors = (torch.from_numpy(array) for array in arrays)
    return [t.to(layer.weight if t.is_floating_point() else layer.weight.device) for t in tensors]


def _look_up(embedding: nn.Embedding, indices: Tensor) -> Tensor:
    """The same as `embedding(indices)`, with a much faster gradient on a CPU."""
    return embedding.weight.index_select(0, indices.flatten()).view(*indices.shape, TOKEN_SIZE)
