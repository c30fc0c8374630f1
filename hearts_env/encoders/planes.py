"""`planes` is 472 bytes (`uint8`), for speed.

It shows most of what `compact` does in under a quarter of the memory. The planes come first, so
`observation[:, :416].reshape(-1, 8, 52)` stacks them. Every column is a flag or a small count, and
`space.high` gives its largest value. A network is handed the bytes as they are, and `scaler` is a
first layer that turns them into floats from 0 to 1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import fill, paste, popcount, select, unpack_bits_padded
from hearts_env.encoders.layout import Part, size_of
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, RANKS, SEATS, SUITS, seat_after
from hearts_env.engine.rules import trick_size
from hearts_env.engine.scoring import JACK_POINTS, MOON_POINTS
from hearts_env.engine.state import DIRECTIONS, PASSING, SeatView
from hearts_env.engine.views import unseen_cards

OTHERS, PERCENT = SEATS - 1, 100
MOST_POINTS = MOON_POINTS - JACK_POINTS

# Each part, with the highest value that it can hold.
_PARTS = {
    Part("hand", CARDS, "The viewer holds these cards, less those picked to pass."): 1,
    Part("unseen", CARDS, "These cards are neither in its hand nor played."): 1,
    Part("trick", CARDS, "These cards are in the current trick."): 1,
    Part("passed", CARDS, "The viewer picked these cards to pass."): 1,
    Part("played", (OTHERS, CARDS), "Left, across and right have played these cards."): 1,
    Part(
        "strength",
        CARDS,
        "A held card that can take the current trick has 1, or 2 if it beats an unseen card of "
        "its suit, or 3 if it beats three.",
    ): 3,
    Part(
        "voids",
        (SEATS, SUITS),
        "The viewer holds none of these suits, and then each other seat has shown that it holds "
        "none.",
    ): 1,
    Part("hand_lengths", SUITS, "Each suit has the number of its cards held."): RANKS,
    Part("unseen_lengths", SUITS, "Each suit has the number of its cards unseen."): RANKS,
    Part("led_suit", SUITS, "This suit was led. All are 0 before a lead."): 1,
    Part("winning_seat", SEATS, "This seat is taking the trick."): 1,
    Part("position", SEATS, "The trick has 0, 1, 2 or 3 cards. All are 0 during the pass."): 1,
    Part("direction", len(DIRECTIONS), "The pass is hold, left, across or right."): 1,
    Part("discarding", 1, "The viewer holds none of the suit led."): 1,
    Part("tricks", 1, "This is the number of finished tricks."): RANKS,
    Part("hearts_broken", 1, "Hearts are broken."): 1,
    Part("match", 1, "The episode is a match."): 1,
    Part(
        "points", SEATS, "Each seat has its points in this hand, plus 10 where J♦ scores."
    ): MOST_POINTS,
    Part("has_penalty", SEATS, "The seat has taken a heart or Q♠."): 1,
    Part(
        "scores",
        SEATS,
        "Each seat has its match total before this hand as a percentage of the target, at least 0.",
    ): PERCENT,
}
PARTS = tuple(_PARTS)
HIGHEST = np.repeat([*_PARTS.values()], [size_of((part,)) for part in PARTS]).astype(np.uint8)

_VOIDS = (~np.arange(1 << SUITS)[:, None] >> np.arange(SUITS) & 1).astype(np.uint8)
_ONE_HOT = np.eye(SEATS + 1, SEATS, dtype=np.uint8)  # the last row stands for none


@helper
def write_planes(view: SeatView, out: Any) -> None:
    hand, unseen, seat = view.hand, unseen_cards(view), view.seat
    contenders = hand & select(view.trick != 0, deck.above(view.winning_card), deck.DECK)
    # In the order of the row, so that each one's padding is overwritten by the next.
    unpack_bits_padded(hand, out.hand)
    unpack_bits_padded(unseen, out.unseen)
    unpack_bits_padded(view.trick, out.trick)
    unpack_bits_padded(view.passed, out.passed)
    for step in range(1, SEATS):
        unpack_bits_padded(view.played[seat_after(seat, step)], out.played[step - 1])
    unpack_bits_padded(_strengths(contenders, unseen), out.strength)
    paste(_VOIDS[deck.suits_among(hand)], out.voids[0])
    for step in range(1, SEATS):
        paste(_VOIDS[deck.suits_among(~view.lacks[seat_after(seat, step)])], out.voids[step])
    for suit in range(SUITS):
        out.hand_lengths[suit] = popcount(hand & deck.suit_cards(suit))
        out.unseen_lengths[suit] = popcount(unseen & deck.suit_cards(suit))
    _write_trick(view, hand, out)
    _write_standing(view, seat, out)


@helper
def _write_trick(view: SeatView, hand: int, out: Any) -> None:
    led, top, playing = view.trick != 0, view.winning_card, view.phase != PASSING
    _one_hot(led, deck.suit_of(top), out.led_suit)
    _one_hot(led, view.winning_seat - view.seat, out.winning_seat)
    _one_hot(playing, trick_size(view), out.position)
    _one_hot(True, view.direction, out.direction)
    out.discarding = led & (hand & deck.suit_mates(top) == 0)
    out.tricks, out.hearts_broken = view.play_count // SEATS, view.hearts_broken


@helper
def _strengths(contenders: int, unseen: int) -> tuple[int, int, int]:
    """The contenders, and those that beat one and three unseen cards, for all suits at once."""
    # With an ace in each suit, a subtraction borrows from no other suit.
    lowest = unseen | deck.ACES
    second = lowest & lowest - deck.TWOS | deck.ACES
    third = second & second - deck.TWOS | deck.ACES
    beat_one = contenders & ~(lowest ^ lowest - deck.TWOS)
    return contenders, beat_one, contenders & ~(third ^ third - deck.TWOS)


@helper
def _write_standing(view: SeatView, seat: int, out: Any) -> None:
    least, out.match = JACK_POINTS * view.jd_bonus, view.is_match
    for step in range(SEATS):
        out.points[step] = view.points[seat_after(seat, step)] - least
        out.has_penalty[step] = view.taken[seat_after(seat, step)] & deck.PENALTY_CARDS != 0
    fill(out.scores, (0, 0, 0, 0))
    for step in range(SEATS * view.is_match):
        out.scores[step] = max(view.scores[seat_after(seat, step)], 0) * PERCENT // view.target


@helper
def _one_hot(applies: bool, index: int, out: NDArray) -> None:
    paste(_ONE_HOT[select(applies, index & SEATS - 1, SEATS)], out)
