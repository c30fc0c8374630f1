"""What a card counter works out from a view, for the `cards` encoder and the critic's features."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import popcount, scratch
from hearts_env.compiler.memory import Flag, Int64, dtype_of
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, HAND_SIZE, RANKS, SEATS, SUITS, seat_after
from hearts_env.engine.randomness import exp
from hearts_env.engine.rules import trick_size
from hearts_env.engine.scoring import MOON_POINTS
from hearts_env.engine.state import NOBODY, PASSING, SeatView
from hearts_env.engine.views import unseen_cards


class Position:
    """Seats count from the viewer: 0 is the viewer, then left, across and right."""

    unseen: Int64
    led: Int64  # the thirteen cards of the suit led, or none
    top: Int64  # the card that is taking the trick, or 0
    winner: Int64  # NOBODY while the trick is empty
    place: Int64  # cards in the trick; NOBODY while passing
    penalised: Int64  # a bit for each seat that has taken a heart or Q♠
    played: Annotated[NDArray, "i8", SEATS]
    points: Annotated[NDArray, "f4", SEATS]  # as shares of a moon's 26
    scores: Annotated[NDArray, "f4", SEATS]  # as shares of the target
    # From `weigh_match`. All zero before anyone has scored, so that a single hand is played
    # like the first hand of a match.
    chance: Annotated[NDArray, "f8", SEATS]  # of winning, less the even chance; from -0.5 to 1.5
    peril: Annotated[NDArray, "f8", SEATS]  # 1 at the target, and 0 if a hand or more from it
    lead: Annotated[NDArray, "f8", SEATS]  # over the best other seat, from -1 to 1
    # From `estimate_odds`.
    unplaced: Int64  # the unseen cards that the viewer did not pass
    placed: Annotated[NDArray, "i8", SEATS]  # those that it did, with their receiver
    void: Annotated[NDArray, "i1", (SEATS, SUITS)]
    share: Annotated[NDArray, "f8", (SEATS, SUITS)]  # the chance of holding a given unplaced card
    none_of: Annotated[NDArray, "f8", (SEATS, SUITS, RANKS + 1)]  # and of holding none of so many
    queen: Annotated[NDArray, "f8", SEATS]  # and of holding Q♠
    # From `infer_odds`, which also refines `share` and `queen`.
    inferred: Flag
    none_before: Annotated[NDArray, "f8", (SEATS, CARDS - HAND_SIZE + 1)]  # of the n lowest


scratch_position = scratch(dtype_of(Position))

# As shares of the target, like the scores. They suit a target of 100.
HAND = 0.26  # the points in one hand
PACE = 0.09  # how much the highest total grows in a hand
LUCK = 0.066  # the logistic scale of what one hand does to the gap between two seats
LAST_HAND = 0.4  # how much of a hand is left to play, on average, once the target is reached

FITTING_ROUNDS = 3
TINY = 1e-9

_FEW = 1 - np.cumprod([1.0] + [0.6] * RANKS)


@large_helper
def read_position(view: SeatView, p: Position) -> None:
    p.unseen, p.winner = unseen_cards(view), NOBODY
    p.led = p.top = p.penalised = 0
    p.place = NOBODY if view.phase == PASSING else trick_size(view)
    if view.trick:
        p.led, p.top = deck.suit_mates(view.winning_card), view.winning_card
        p.winner = seat_after(view.winning_seat, -view.seat)
    for step in range(SEATS):
        seat = seat_after(view.seat, step)
        p.penalised |= (view.taken[seat] & deck.PENALTY_CARDS != 0) << step
        p.played[step], p.points[step] = view.played[seat], view.points[seat] / MOON_POINTS
        p.scores[step] = max(view.scores[seat] / view.target, -1.0) if view.is_match else 0.0
        p.chance[step] = p.peril[step] = p.lead[step] = 0


@large_helper
def weigh_match(p: Position) -> None:
    """Rough chances of winning, from the totals and the points taken in this hand."""
    scores, points, chance = p.scores, p.points, p.chance
    if not (scores[0] or scores[1] or scores[2] or scores[3]):
        return
    least, second, most = math.inf, math.inf, -math.inf
    for seat in range(SEATS):
        total = scores[seat] + HAND * points[seat]
        least, second, most = min(least, total), min(second, max(least, total)), max(most, total)
    luck, everyone = LUCK * math.sqrt(max(1 - most, 0.0) / PACE + LAST_HAND), 0.0
    for seat in range(SEATS):
        total = scores[seat] + HAND * points[seat]
        rival = second if total == least else least
        p.peril[seat] = min(max(1 - (1 - total) / HAND, 0.0), 1.0)
        p.lead[seat] = min(max((rival - total) / HAND, -1.0), 1.0)
        chance[seat] = exp((least - total) / luck)
        everyone += chance[seat]
    for seat in range(SEATS):
        chance[seat] = 2 * (chance[seat] / everyone - 1 / SEATS)


@large_helper
def estimate_odds(view: SeatView, p: Position) -> None:
    """Rough chances of where the unseen cards lie, from hand sizes, voids and the viewer's pass.

    The shares are scaled in turn until hands have their sizes and each card has one holder.
    """
    share, p.unplaced, p.inferred = p.share, p.unseen & ~view.passed, False
    for seat in range(1, SEATS):
        p.placed[seat] = (view.passed & p.unseen) * (seat == view.direction)
        for suit in range(SUITS):
            void = deck.suit_cards(suit) & ~view.lacks[seat_after(view.seat, seat)] == 0
            p.void[seat, suit], share[seat, suit] = void, not void
    for _ in range(FITTING_ROUNDS):
        for seat in range(1, SEATS):
            room, expected = HAND_SIZE - popcount(p.played[seat] | p.placed[seat]), TINY
            for suit in range(SUITS):
                expected += share[seat, suit] * popcount(p.unplaced & deck.suit_cards(suit))
            for suit in range(SUITS):
                share[seat, suit] *= room / expected
        for suit in range(SUITS):
            total = share[1, suit] + share[2, suit] + share[3, suit] + TINY
            for seat in range(1, SEATS):
                share[seat, suit] /= total
    for seat in range(1, SEATS):
        at_large = holds(p.unplaced, deck.QUEEN_CARD)
        p.queen[seat] = at_large * share[seat, deck.SPADE] + holds(p.placed[seat], deck.QUEEN_CARD)
        for suit in range(SUITS):
            chance = 1.0
            for cards in range(RANKS + 1):
                p.none_of[seat, suit, cards] = chance
                chance *= 1 - share[seat, suit]


@helper
def holds_none(p: Position, seat: int, suit: int, cards: int) -> float:
    """The chance that `seat` holds none of `cards`, which are a run of `suit`."""
    if p.placed[seat] & cards:
        return 0.0
    among = popcount(p.unplaced & cards)
    if not p.inferred:
        return p.none_of[seat, suit, among]
    first = popcount(p.unplaced & (cards & -cards) - 1)
    return p.none_before[seat, first + among] / p.none_before[seat, first]


@helper
def holds(cards: int, card: int) -> bool:
    return cards >> card & 1 == 1


@helper
def few(cards: int) -> float:
    """A count squeezed into [0, 1), since 0 against 1 matters far more than 6 against 7."""
    return _FEW[max(cards, 0)]
