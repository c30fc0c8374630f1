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

WIDEST, DEEPEST, LARGEST_INPUT = 8192, 64, 1 << 24
HEAD_SIZE = 16  # of each attention head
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
        if whole_number("width", self.width, HEAD_SIZE, WIDEST) % HEAD_SIZE:
            raise ValueError(f"width must be a multiple of {HEAD_SIZE}, not {self.width}.")
        whole_number("depth", self.depth, 1, DEEPEST)
        whole_number("The size of an observation", self.inputs, 1, LARGEST_INPUT)
        least = int(self.network == "sequence")
        whole_number("The size of the vocabulary", self.vocabulary, least, LARGEST_INPUT)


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
        inputs, legal = _tensors(self.output, seen, mask)
        summary = self.trunk(inputs.float())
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
    """A small transformer over tokens, averaged over the sequence and then read by an MLP."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        heads = max(shape.width // (4 * HEAD_SIZE), 1)
        size = heads * HEAD_SIZE
        self.tokens = nn.Embedding(shape.vocabulary, size)
        self.places = nn.Embedding(shape.inputs, size)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(size, heads, 2 * size, 0, batch_first=True, norm_first=True)
            for _ in range(shape.depth)
        )
        # A wide sum of the tokens tells the trunk exactly which cards are where.
        self.bag = nn.EmbeddingBag(shape.vocabulary, shape.width, mode="sum")
        self.trunk = Trunk(size + shape.width, shape.width, 1)
        self.output = nn.Linear(shape.width, CARDS)

    def forward(self, seen: NDArray[Any], mask: Mask) -> tuple[Tensor, Tensor]:
        tokens, legal = _tensors(self.output, seen.astype(np.int64), mask)
        hidden = self.tokens(tokens) + self.places.weight
        for layer in self.layers:
            hidden = layer(hidden)
        bag = self.bag(tokens) / math.sqrt(self.shape.inputs)
        summary = self.trunk(torch.cat([hidden.mean(1), bag], 1))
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
    """A third of `width`, rounded up to a size that fills a CPU's vectors."""
    return 16 * math.ceil(width / 48)


def _tensors(layer: nn.Linear, *arrays: NDArray[Any]) -> list[Tensor]:
    """The arrays, on the same device as `layer`."""
    return [torch.from_numpy(array).to(layer.weight.device) for array in arrays]
