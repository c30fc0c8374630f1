"""A small PyTorch network that suits `compact`, for any library that takes a module."""

from hearts_env.encoders import make_encoder
from hearts_env.engine.cards import CARDS, HEARTS, QUEEN_OF_SPADES, RANKS, SUITS
from hearts_env.errors import missing_extra, whole_number

try:
    import torch
    from torch import Tensor, nn
except ModuleNotFoundError as error:
    raise missing_extra("CardNetwork", "train") from error

__all__ = ["CardNetwork", "ValueNetwork"]

TRAITS = 8


class CardNetwork(nn.Module):
    """From `compact` or `history` observations to (..., 52) scores.

    A plain MLP has to learn "play low here" for each card in turn. This one reads the position to
    weigh a few traits that all cards share, so a lesson about one card carries over to the rest.
    """

    def __init__(self, encoder: str = "compact", width: int = 64) -> None:
        super().__init__()
        made = make_encoder(encoder)
        if "strength" not in getattr(made, "slices", ()):
            raise ValueError("CardNetwork reads the 'compact' and 'history' encoders only.")
        self._strength, self._lengths = made.slices["strength"], made.slices["hand_lengths"]
        self.body = _body(made.space.shape[0], width)
        self.weigh, self.adjust = nn.Linear(width, TRAITS), nn.Linear(width, CARDS)
        for head in (self.weigh, self.adjust):  # all cards start out equally likely
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)
        self.register_buffer("fixed_traits", _fixed_traits(), persistent=False)

    def forward(self, observation: Tensor) -> Tensor:
        position = self.body(observation)
        strength = observation[..., self._strength]
        suit_length = observation[..., self._lengths].repeat_interleave(RANKS, dim=-1)
        traits = torch.stack([strength, (strength > 0).to(strength), 2 * suit_length], dim=-1)
        fixed = self.get_buffer("fixed_traits").expand(*traits.shape[:-1], -1)
        weights = self.weigh(position).unsqueeze(-2)
        return (torch.cat([traits, fixed], dim=-1) * weights).sum(-1) + self.adjust(position)


class ValueNetwork(nn.Sequential):
    """A plain MLP from observations to a (..., 1) value: the critic to go with `CardNetwork`."""

    def __init__(self, encoder: str = "compact", width: int = 64) -> None:
        super().__init__(_body(make_encoder(encoder).space.shape[0], width), nn.Linear(width, 1))


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    """Illegal cards get a logit that is never sampled, yet finite so that entropies are too."""
    return logits.masked_fill(mask == 0, max(-1e9, torch.finfo(logits.dtype).min))


def _body(inputs: int, width: int) -> nn.Module:
    width = whole_number("width", width, 1)
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())


def _fixed_traits() -> Tensor:
    """(52, 5): rank, and whether the card is a heart, a spade, Q♠, or a spade above it."""
    cards = torch.arange(CARDS)
    queen = QUEEN_OF_SPADES.bit_length() - 1
    rank, heart, spade = (
        cards % RANKS / (RANKS - 1),
        HEARTS >> cards & 1,
        cards // RANKS == SUITS - 1,
    )
    return torch.stack([2 * rank - 1, heart, spade, cards == queen, cards > queen], dim=-1)
