"""Rough chances of where the unseen cards lie, from hand sizes, voids and the viewer's pass."""

from typing import Any, TypeAlias

import numpy as np

from hearts_baselines.features.position import QUEEN, Position, holds
from hearts_env.engine.cards import HAND_SIZE, RANKS, SEATS, SPADE, SUITS, suit_cards
from hearts_env.engine.intrinsics import count
from hearts_env.engine.jit import helper

Odds: TypeAlias = Any  # one ODDS record

ODDS = np.dtype(
    [
        ("share", "f8", (SEATS, SUITS)),  # that the seat holds a given unplaced card of the suit
        ("none_of", "f8", (SEATS, SUITS, RANKS + 1)),  # that it holds none of so many
    ]
)
FITTING_ROUNDS = 3
TINY = 1e-9


@helper
def estimate(position: Position, odds: Odds) -> None:
    """Scale the shares in turn until hands have their sizes and each card has one holder."""
    share, unplaced = odds.share, position.unseen & ~position.passed
    for seat in range(1, SEATS):
        for suit in range(SUITS):
            share[seat, suit] = position.voids[seat] & suit_cards(suit) == 0
    for _ in range(FITTING_ROUNDS):
        for seat in range(1, SEATS):
            room = HAND_SIZE - count(position.played[seat] | _placed(position, seat))
            expected = TINY
            for suit in range(SUITS):
                expected += share[seat, suit] * count(unplaced & suit_cards(suit))
            for suit in range(SUITS):
                share[seat, suit] *= room / expected
        for suit in range(SUITS):
            total = share[1, suit] + share[2, suit] + share[3, suit] + TINY
            for seat in range(1, SEATS):
                share[seat, suit] /= total
    for seat in range(1, SEATS):
        for suit in range(SUITS):
            chance = 1.0
            for cards in range(count(unplaced & suit_cards(suit)) + 1):
                odds.none_of[seat, suit, cards] = chance
                chance *= 1 - share[seat, suit]


@helper
def holds_none(position: Position, odds: Odds, seat: int, suit: int, cards: int) -> float:
    """The chance that `seat` holds none of `cards`, which all belong to `suit`."""
    if _placed(position, seat) & cards:
        return 0.0
    return odds.none_of[seat, suit, count(position.unseen & ~position.passed & cards)]


@helper
def holds_queen(position: Position, odds: Odds, seat: int) -> float:
    if holds(position.unseen & ~position.passed, QUEEN):
        return odds.share[seat, SPADE]
    return 1.0 * holds(_placed(position, seat), QUEEN)


@helper
def _placed(position: Position, seat: int) -> int:
    """The cards that the viewer passed to `seat` and that it still holds."""
    return position.passed & position.unseen if seat == position.receiver else 0
