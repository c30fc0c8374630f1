"""`planes`: cards and small counts as bytes, a quarter of `compact`'s size, for speed."""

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
    Part("hand", CARDS, "cards held, less those picked to pass"): 1,
    Part("unseen", CARDS, "cards neither held nor played"): 1,
    Part("trick", CARDS, "cards in the current trick"): 1,
    Part("passed", CARDS, "cards that the viewer picked to pass"): 1,
    Part("played", (OTHERS, CARDS), "cards played by left, across and right"): 1,
    Part(
        "strength",
        CARDS,
        "for a held card that can take the current trick: 1, or 2 if it beats an unseen card "
        "of its suit, or 3 if it beats three",
    ): 3,
    Part("voids", (SEATS, SUITS), "the viewer's empty suits, then those the others have shown"): 1,
    Part("hand_lengths", SUITS, "cards held in each suit"): RANKS,
    Part("unseen_lengths", SUITS, "cards unseen in each suit"): RANKS,
    Part("led_suit", SUITS, "one-hot, if a card has been led"): 1,
    Part("winning_seat", SEATS, "one-hot, the seat that is taking the trick"): 1,
    Part("position", SEATS, "one-hot, cards in the trick; zeros while passing"): 1,
    Part("direction", len(DIRECTIONS), "one-hot: hold, left, across, right"): 1,
    Part("discarding", 1, "whether the viewer holds none of the suit led"): 1,
    Part("tricks", 1, "finished tricks"): RANKS,
    Part("hearts_broken", 1, "whether hearts are broken"): 1,
    Part("match", 1, "whether the episode is a match"): 1,
    Part("points", SEATS, "points taken in this hand, plus 10 where J♦ scores"): MOST_POINTS,
    Part("has_penalty", SEATS, "whether a seat has taken a heart or Q♠"): 1,
    Part(
        "scores", SEATS, "match totals before this hand as percentages of the target, 0 at least"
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
