"""`compact`: 512 floats that put within easy reach what a good player attends to."""

from typing import Any

import numpy as np

from hearts_env.encoders.layout import Part, record_of
from hearts_env.engine.cards import (
    CARDS,
    HEARTS,
    JACK_OF_DIAMONDS,
    PASS_SIZE,
    PENALTY_CARDS,
    QUEEN_OF_SPADES,
    RANKS,
    SEATS,
    SUITS,
    above,
    rank_of,
    seat_after,
    suit_cards,
    suit_of,
    without_lowest,
)
from hearts_env.engine.intrinsics import count, lowest, spread
from hearts_env.engine.jit import helper
from hearts_env.engine.rules import trick_size
from hearts_env.engine.scoring import MOON_POINTS, can_shoot
from hearts_env.engine.state import DIRECTIONS, PASSING, SeatView
from hearts_env.engine.views import unseen_cards

OTHERS = SEATS - 1

PARTS = (
    Part("hand", CARDS, "cards held, less those picked to pass"),
    Part("unseen", CARDS, "cards neither held nor played"),
    Part("trick", CARDS, "cards in the current trick"),
    Part("passed", CARDS, "cards that the viewer picked to pass"),
    Part(
        "strength",
        CARDS,
        "for a held card, (1 + unseen cards it beats) / (1 + unseen cards of its suit); "
        "0 if it cannot take the current trick",
    ),
    Part("played", (OTHERS, CARDS), "cards played by left, across and right"),
    Part("received", (PASS_SIZE, SUITS + 1), "each card received: suit one-hot, (rank + 1) / 13"),
    Part("voids", (SEATS, SUITS), "the viewer's empty suits, then those the others have shown"),
    Part("hand_lengths", SUITS, "cards held in each suit / 13"),
    Part("unseen_lengths", SUITS, "cards unseen in each suit / 13"),
    Part("played_lengths", (OTHERS, SUITS), "cards of each suit played by each other seat / 13"),
    Part("led_suit", SUITS, "one-hot, if a card has been led"),
    Part("winning_rank", 1, "(rank + 1) / 13 of the card that is taking the trick"),
    Part("winning_seat", SEATS, "one-hot, the seat that is taking the trick"),
    Part("position", SEATS, "one-hot, cards in the trick; zeros while passing"),
    Part("trick_points", 3, "hearts in the trick / 3; whether it holds Q♠; a scoring J♦"),
    Part("discarding", 1, "whether the viewer holds none of the suit led"),
    Part("progress", 1, "finished tricks / 13"),
    Part("hearts_broken", 1, "whether hearts are broken"),
    Part("picks", PASS_SIZE, "one-hot, cards picked so far; zeros once all three are"),
    Part("direction", len(DIRECTIONS), "one-hot: hold, left, across, right"),
    Part("points", SEATS, "points taken in this hand / 26"),
    Part("has_penalty", SEATS, "whether a seat has taken a heart or Q♠"),
    Part("has_trick", SEATS, "whether a seat has taken a trick"),
    Part("moon", 2, "whether the viewer can still shoot the moon; whether another seat can"),
    Part("scores", SEATS, "match totals before this hand / target, no lower than -1"),
    Part("match", 1, "whether the episode is a match"),
)
COMPACT = record_of(PARTS, np.float32)

# Looking these up, or multiplying by them, is several times faster than dividing.
_THIRTEENTHS = (np.arange(RANKS + 1) / RANKS).astype(np.float32)
_PER_POINT = 1 / MOON_POINTS
_SHARES = (np.arange(1, RANKS + 1) / np.arange(1, RANKS + 1)[:, None]).astype(np.float32)


@helper
def write_compact(view: SeatView, out: Any) -> None:
    """`out` starts as zeros."""
    _write_cards(view, out)
    _write_strength(view, out)
    _write_suits(view, out)
    _write_trick(view, out)
    _write_standing(view, out)


@helper
def _write_cards(view: SeatView, out: Any) -> None:
    spread(view.hand, out.hand)
    spread(unseen_cards(view), out.unseen)
    spread(view.trick, out.trick)
    spread(view.passed, out.passed)
    for other in range(OTHERS):
        spread(view.played[seat_after(view.seat, other + 1)], out.played[other])
    received = view.received
    for place in range(count(received)):
        card, received = lowest(received), without_lowest(received)
        out.received[place, suit_of(card)] = 1
        out.received[place, SUITS] = _THIRTEENTHS[rank_of(card) + 1]


@helper
def _write_strength(view: SeatView, out: Any) -> None:
    cards = view.hand & above(view.winning_card) if view.trick else view.hand
    unseen = unseen_cards(view)
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        rivals = unseen & suit_cards(suit_of(card))
        out.strength[card] = _SHARES[count(rivals), count(rivals & (1 << card) - 1)]


@helper
def _write_suits(view: SeatView, out: Any) -> None:
    for suit in range(SUITS):
        cards = suit_cards(suit)
        out.voids[0, suit] = view.hand & cards == 0
        out.hand_lengths[suit] = _THIRTEENTHS[count(view.hand & cards)]
        out.unseen_lengths[suit] = _THIRTEENTHS[count(unseen_cards(view) & cards)]
        for other in range(OTHERS):
            seat = seat_after(view.seat, other + 1)
            out.voids[other + 1, suit] = view.lacks[seat] & cards == cards
            out.played_lengths[other, suit] = _THIRTEENTHS[count(view.played[seat] & cards)]


@helper
def _write_trick(view: SeatView, out: Any) -> None:
    if view.phase != PASSING:
        out.position[trick_size(view)] = 1
    elif count(view.passed) < PASS_SIZE:
        out.picks[count(view.passed)] = 1
    if view.trick:
        suit = suit_of(view.winning_card)
        out.led_suit[suit] = 1
        out.winning_rank = _THIRTEENTHS[rank_of(view.winning_card) + 1]
        out.winning_seat[seat_after(view.winning_seat, -view.seat)] = 1
        out.trick_points[0] = count(view.trick & HEARTS) / OTHERS
        out.trick_points[1] = view.trick & QUEEN_OF_SPADES != 0
        out.trick_points[2] = view.jd_bonus and view.trick & JACK_OF_DIAMONDS != 0
        out.discarding = view.hand & suit_cards(suit) == 0


@helper
def _write_standing(view: SeatView, out: Any) -> None:
    out.progress = _THIRTEENTHS[view.play_count // SEATS]
    out.hearts_broken = view.hearts_broken
    out.direction[view.direction] = 1
    out.match = view.is_match
    moon_threat = False
    for step in range(SEATS):
        seat = seat_after(view.seat, step)
        out.points[step] = view.points[seat] * _PER_POINT
        out.has_penalty[step] = view.taken[seat] & PENALTY_CARDS != 0
        out.has_trick[step] = view.taken[seat] != 0
        moon_threat |= (step > 0) & can_shoot(view, seat)
    out.moon[0], out.moon[1] = can_shoot(view, view.seat), moon_threat
    for step in range(SEATS * view.is_match):
        out.scores[step] = max(view.scores[seat_after(view.seat, step)] / view.target, -1.0)
