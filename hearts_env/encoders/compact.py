"""`compact` is 512 floats from −1 to 1, for a feed-forward network.

It has the cards and the counts that a good player keeps, and leaves out the order of earlier
tricks.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import clearer, lowest, paste, popcount, select, unpack_bits
from hearts_env.encoders.layout import Part, record_of
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, PASS_SIZE, RANKS, SEATS, SUITS, seat_after
from hearts_env.engine.rules import trick_size
from hearts_env.engine.scoring import MOON_POINTS, can_shoot
from hearts_env.engine.state import DIRECTIONS, PASSING, SeatView
from hearts_env.engine.views import unseen_cards

OTHERS = SEATS - 1

PARTS = (
    Part("hand", CARDS, "The viewer holds these cards, less those that it has picked to pass."),
    Part("unseen", CARDS, "These cards are neither in its hand nor played."),
    Part("trick", CARDS, "These cards are in the current trick."),
    Part("passed", CARDS, "The viewer picked these cards to pass."),
    Part(
        "strength",
        CARDS,
        "A held card has (1 + the unseen cards that it beats) / (1 + the unseen cards of its "
        "suit), or 0 if it cannot take the current trick.",
    ),
    Part("played", (OTHERS, CARDS), "Left, across and right have played these cards."),
    Part(
        "received",
        (PASS_SIZE, SUITS + 1),
        "Each card received has its suit, one-hot, and then its (rank + 1) / 13.",
    ),
    Part(
        "voids",
        (SEATS, SUITS),
        "The viewer holds none of these suits, and then each other seat has shown that it holds "
        "none.",
    ),
    Part("hand_lengths", SUITS, "Each suit has the number of its cards held / 13."),
    Part("unseen_lengths", SUITS, "Each suit has the number of its cards unseen / 13."),
    Part(
        "played_lengths",
        (OTHERS, SUITS),
        "Each other seat has, for each suit, the number of cards that it has played / 13.",
    ),
    Part("led_suit", SUITS, "This suit was led. All are 0 before a lead."),
    Part("winning_rank", 1, "The card that is taking the trick has this (rank + 1) / 13."),
    Part("winning_seat", SEATS, "This seat is taking the trick."),
    Part("position", SEATS, "The trick has 0, 1, 2 or 3 cards. All are 0 during the pass."),
    Part(
        "trick_points",
        3,
        "The first is the hearts in the trick / 3. The others flag Q♠ in it, and a J♦ that scores.",
    ),
    Part("discarding", 1, "The viewer holds none of the suit led."),
    Part("progress", 1, "This is the number of finished tricks / 13."),
    Part("hearts_broken", 1, "Hearts are broken."),
    Part(
        "picks",
        PASS_SIZE,
        "The viewer has picked 0, 1 or 2 cards to pass. All are 0 once it has picked three.",
    ),
    Part("direction", len(DIRECTIONS), "The pass is hold, left, across or right."),
    Part("points", SEATS, "Each seat has its points in this hand / 26."),
    Part("has_penalty", SEATS, "The seat has taken a heart or Q♠."),
    Part("has_trick", SEATS, "The seat has taken a trick."),
    Part("moon", 2, "Two flags: the viewer can still shoot the moon, and another seat can."),
    Part(
        "scores",
        SEATS,
        "Each seat has its match total before this hand / the target, no lower than −1.",
    ),
    Part("match", 1, "The episode is a match."),
)
COMPACT = record_of(PARTS, np.float32)

# Values are looked up. That beats dividing, and turning a bool into a float compiles to a branch
# that cards mispredict. A last row of zeros stands for no seat or no card.
NO_CARD = 64  # as `lowest` gives for no cards
_FLAG = np.array([0, 1], np.float32)
_VOIDS = (~np.arange(1 << SUITS)[:, None] >> np.arange(SUITS) & 1).astype(np.float32)
_THIRDS = (np.arange(SEATS) / OTHERS).astype(np.float32)
_THIRTEENTHS = (np.arange(RANKS + 1) / RANKS).astype(np.float32)
_ROW = 16  # longer than a suit needs, so that a shift finds the row
_SHARES = (np.arange(1, _ROW + 1) / np.arange(1, RANKS + 1)[:, None]).astype(np.float32)
_MATES = np.repeat([deck.CLUBS, deck.DIAMONDS, deck.HEARTS, deck.SPADES], RANKS)
_ONE_HOT = np.eye(SEATS + 1, SEATS, dtype=np.float32)
_SUIT_AND_RANK = np.zeros((NO_CARD + 1, SUITS + 1), np.float32)
_SUIT_AND_RANK[:CARDS, :SUITS] = _ONE_HOT[np.arange(CARDS) // RANKS]
_SUIT_AND_RANK[:CARDS, SUITS] = _THIRTEENTHS[np.arange(CARDS) % RANKS + 1]
_POINTS = (np.r_[:32, -32:0] / MOON_POINTS).astype(np.float32)  # by the points' low six bits

_clear_strength = clearer(COMPACT, "strength", "strength")


@helper
def write_compact(view: SeatView, out: Any) -> None:
    _write_cards(view, out)
    _write_suits(view, out)
    _write_trick(view, out)
    _write_stage(view, out)
    _write_standing(view, out)
    _write_strength(view, out)


@helper
def _write_cards(view: SeatView, out: Any) -> None:
    unpack_bits(view.hand, out.hand)
    unpack_bits(unseen_cards(view), out.unseen)
    unpack_bits(view.trick, out.trick)
    unpack_bits(view.passed, out.passed)
    _clear_strength(out)
    for other in range(OTHERS):
        unpack_bits(view.played[seat_after(view.seat, other + 1)], out.played[other])
    received = view.received
    for place in range(PASS_SIZE):
        paste(_SUIT_AND_RANK[lowest(received)], out.received[place])
        received = deck.without_lowest(received)


@helper
def _write_strength(view: SeatView, out: Any) -> None:
    cards = view.hand & select(view.trick != 0, deck.above(view.winning_card), deck.DECK)
    unseen = unseen_cards(view)
    while cards:
        card, cards = lowest(cards), deck.without_lowest(cards)
        rivals = unseen & _MATES[card]
        out.strength[card] = _SHARES[popcount(rivals), popcount(rivals & (1 << card) - 1)]


@helper
def _write_suits(view: SeatView, out: Any) -> None:
    paste(_VOIDS[deck.suits_among(view.hand)], out.voids[0])
    _write_lengths(view.hand, out.hand_lengths)
    _write_lengths(unseen_cards(view), out.unseen_lengths)
    for other in range(OTHERS):
        seat = seat_after(view.seat, other + 1)
        paste(_VOIDS[deck.suits_among(~view.lacks[seat])], out.voids[other + 1])
        _write_lengths(view.played[seat], out.played_lengths[other])


@helper
def _write_trick(view: SeatView, out: Any) -> None:
    trick, led = view.trick, view.trick != 0
    winning = _SUIT_AND_RANK[select(led, view.winning_card, NO_CARD)]
    paste(winning, out.led_suit)
    out.winning_rank = winning[SUITS]
    _one_hot(led, seat_after(view.winning_seat, -view.seat), out.winning_seat)
    out.trick_points[0] = _THIRDS[popcount(trick & deck.HEARTS)]
    out.trick_points[1] = _flag(trick & deck.QUEEN_OF_SPADES != 0)
    out.trick_points[2] = _flag(trick & deck.JACK_OF_DIAMONDS * view.jd_bonus != 0)
    out.discarding = _flag(led & (view.hand & deck.suit_mates(view.winning_card) == 0))


@helper
def _write_stage(view: SeatView, out: Any) -> None:
    _one_hot(view.phase != PASSING, trick_size(view), out.position)
    _one_hot(view.phase == PASSING, popcount(view.passed), out.picks)
    _one_hot(True, view.direction, out.direction)
    out.progress = _THIRTEENTHS[view.play_count // SEATS]
    out.hearts_broken = _flag(view.hearts_broken)
    out.match = _flag(view.is_match)


@helper
def _write_standing(view: SeatView, out: Any) -> None:
    moon_threat = False
    for step in range(SEATS):
        seat = seat_after(view.seat, step)
        out.points[step] = _POINTS[view.points[seat] & len(_POINTS) - 1]
        out.has_penalty[step] = _flag(view.taken[seat] & deck.PENALTY_CARDS != 0)
        out.has_trick[step] = _flag(view.taken[seat] != 0)
        out.scores[step] = 0
        moon_threat |= (step > 0) & can_shoot(view, seat)
    out.moon[0], out.moon[1] = _flag(can_shoot(view, view.seat)), _flag(moon_threat)
    for step in range(SEATS * view.is_match):
        out.scores[step] = max(view.scores[seat_after(view.seat, step)] / view.target, -1.0)


@helper
def _flag(condition: bool) -> float:
    return _FLAG[int(condition)]


@helper
def _one_hot(applies: bool, index: int, out: NDArray) -> None:
    paste(_ONE_HOT[select(applies, index & SEATS - 1, SEATS)], out)


@helper
def _write_lengths(cards: int, out: NDArray) -> None:
    for suit in range(SUITS):
        out[suit] = _THIRTEENTHS[popcount(cards & deck.suit_cards(suit))]
