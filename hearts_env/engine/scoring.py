"""What cards are worth, what a hand scores, and when a match ends."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import popcount
from hearts_env.engine.cards import HEARTS, JACK_OF_DIAMONDS, PENALTY_CARDS, QUEEN_OF_SPADES, SEATS
from hearts_env.engine.state import (
    FINISHED,
    MOON_ADD,
    MOON_OFF,
    NOBODY,
    RUNNING,
    TRUNCATED,
    Public,
    Table,
)

QUEEN_POINTS, JACK_POINTS, NO_TRICKS_POINTS, MOON_POINTS = 13, -10, -5, 26


@helper
def points_in(state: Public, cards: int) -> int:
    points = popcount(cards & HEARTS) + QUEEN_POINTS * (cards & QUEEN_OF_SPADES != 0)
    return points + JACK_POINTS * (state.jd_bonus and cards & JACK_OF_DIAMONDS != 0)


@helper
def moon_cards(state: Public) -> int:
    """The cards that one seat must take to shoot the moon."""
    return PENALTY_CARDS | JACK_OF_DIAMONDS * state.moon_needs_jd


@helper
def can_shoot(state: Public, seat: int) -> bool:
    """Whether moons count and no other seat has taken a card that a moon needs."""
    taken_by_others = state.gone & ~state.trick & ~state.taken[seat]
    return (state.moon != MOON_OFF) & (taken_by_others & moon_cards(state) == 0)


@large_helper
def score_hand(table: Table) -> None:
    for seat in range(SEATS):
        if can_shoot(table, seat):
            table.shooter = seat
    for seat in range(SEATS):
        score = table.points[seat]
        if table.shooter == NOBODY:
            score += NO_TRICKS_POINTS * (table.avoid_all_tricks_bonus and table.taken[seat] == 0)
        elif seat == table.shooter:
            score -= MOON_POINTS if table.moon == MOON_ADD else 2 * MOON_POINTS
        elif table.moon == MOON_ADD:
            score += MOON_POINTS
        table.result[seat] = score
    table.ending = _ending(table)


@helper
def total(state: Public, seat: int) -> int:
    """A seat's score over the finished hands."""
    return state.scores[seat] + state.result[seat]


@helper
def win_share(state: Public, seat: int) -> float:
    return _share((total(state, 0), total(state, 1), total(state, 2), total(state, 3)), seat)


def win_shares(totals: NDArray[np.int32]) -> NDArray[np.float64]:
    """Each seat's share of the win, for (n, 4) totals."""
    shares = np.empty(totals.shape)
    _share_wins(totals, shares)
    return shares


@kernel
def _share_wins(totals: NDArray, shares: NDArray) -> None:
    for row in range(len(totals)):
        for seat in range(SEATS):
            shares[row, seat] = _share(totals[row], seat)


@helper
def _share(totals: Any, seat: int) -> float:
    """The lowest total wins, and a tie shares the win."""
    winners = 0
    for other in range(SEATS):
        if totals[other] < totals[seat]:
            return 0.0
        winners += totals[other] == totals[seat]
    return 1 / winners


@helper
def _ending(table: Table) -> int:
    if not table.is_match:
        return FINISHED
    for seat in range(SEATS):
        if total(table, seat) >= table.target:
            return FINISHED
    played = table.hand_index - table.first_hand + 1
    return TRUNCATED if played >= table.max_hands else RUNNING
