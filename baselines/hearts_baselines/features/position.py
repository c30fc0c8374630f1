"""A `compact` observation packed back into bitboards, and helpers for writing features."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hearts_baselines.features import kernel
from hearts_env.encoders.compact import COMPACT
from hearts_env.engine.cards import (
    CARDS,
    JACK_OF_DIAMONDS,
    PASS_SIZE,
    QUEEN_OF_SPADES,
    RANKS,
    SEATS,
    SUITS,
    suit_cards,
)
from hearts_env.engine.jit import helper
from hearts_env.engine.state import NOBODY, Records

Position: TypeAlias = Any  # one POSITION record

QUEEN = QUEEN_OF_SPADES.bit_length() - 1
JACK = JACK_OF_DIAMONDS.bit_length() - 1

# Seats count from the viewer: 0 is the viewer, then left, across and right.
POSITION = np.dtype(
    [
        ("hand", "i8"),
        ("legal", "i8"),
        ("unseen", "i8"),
        ("trick", "i8"),
        ("passed", "i8"),
        ("led", "i8"),  # the thirteen cards of the suit led, or none
        ("top", "i8"),  # the card that is taking the trick
        ("winner", "i8"),
        ("place", "i8"),  # cards in the trick; NOBODY while passing
        ("picks", "i8"),
        ("receiver", "i8"),  # who gets the viewer's pass; 0 if the cards are held
        ("broken", "i8"),
        ("played", "i8", SEATS),
        ("voids", "i8", SEATS),  # every card of the suits that a seat has shown it lacks
        ("received", "f4", SUITS),
        ("points", "f4", SEATS),
        ("penalised", "f4", SEATS),
        ("has_trick", "f4", SEATS),
        ("scores", "f4", SEATS),
    ],
    align=True,
)

_FEW = 1 - 0.6 ** np.arange(RANKS + 1)


def read_positions(observation: NDArray[np.float32], mask: NDArray[np.int8]) -> Records:
    positions = np.zeros(len(observation), POSITION)
    _read_all(np.ascontiguousarray(observation).view(COMPACT)[:, 0], mask, positions)
    return positions


@kernel
def _read_all(observations: Records, masks: NDArray, positions: Records) -> None:
    for row in range(len(positions)):
        seen, position = observations[row], positions[row]
        position.hand, position.legal = _bits(seen.hand), _bits(masks[row])
        position.unseen, position.trick = _bits(seen.unseen), _bits(seen.trick)
        position.passed, position.broken = _bits(seen.passed), seen.hearts_broken
        position.winner, position.place = _hot(seen.winning_seat), _hot(seen.position)
        position.picks, position.receiver = _hot(seen.picks), _hot(seen.direction)
        if position.trick:
            suit = _hot(seen.led_suit)
            position.led = suit_cards(suit)
            position.top = RANKS * suit + int(seen.winning_rank * RANKS - 0.5)
        for suit in range(SUITS):
            for pick in range(PASS_SIZE):
                position.received[suit] += seen.received[pick, suit]
        for seat in range(SEATS):
            position.points[seat], position.scores[seat] = seen.points[seat], seen.scores[seat]
            position.penalised[seat] = seen.has_penalty[seat]
            position.has_trick[seat] = seen.has_trick[seat]
        for seat in range(1, SEATS):
            position.played[seat] = _bits(seen.played[seat - 1])
            for suit in range(SUITS):
                position.voids[seat] |= suit_cards(suit) * (seen.voids[seat, suit] != 0)


@helper
def _bits(plane: NDArray) -> int:
    cards = 0
    for card in range(CARDS):
        cards |= (plane[card] != 0) << card
    return cards


@helper
def _hot(one_hot: NDArray) -> int:
    for index in range(len(one_hot)):
        if one_hot[index]:
            return index
    return NOBODY


@helper
def holds(cards: int, card: int) -> bool:
    return cards >> card & 1 == 1


@helper
def few(cards: int) -> float:
    """A count squeezed into [0, 1), since 0 against 1 matters far more than 6 against 7."""
    return _FEW[max(cards, 0)]


@helper
def seats_penalised(position: Position) -> float:
    penalised = position.penalised
    return penalised[0] + penalised[1] + penalised[2] + penalised[3]


@helper
def write(out: NDArray, at: int, values: tuple[Any, ...]) -> int:
    """Write values of one type from column `at`, and return the next free column."""
    for offset in range(len(values)):
        out[at + offset] = values[offset]
    return at + len(values)
