"""Turning points into rewards, which add up in the table until the environment returns them."""

from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.engine.cards import SEATS, seat_after
from hearts_env.engine.scoring import MOON_POINTS, win_share
from hearts_env.engine.state import FORFEITED, HAND_OVER, POINTS, RUNNING, TEAM, WIN, Table

FORFEIT_REWARD = -2.0
ACROSS = 2  # seats


@helper
def pay_for_trick(table: Table) -> None:
    """Pay whatever the trick that was just taken has earned."""
    if table.reward == WIN:
        if table.ending != RUNNING:
            for seat in range(SEATS):
                table.rewards[seat] += win_share(table, seat)
    elif table.phase == HAND_OVER:
        _settle(table, table.result)
    elif table.dense:
        _settle(table, table.points)


@large_helper
def forfeit(table: Table) -> None:
    """End the episode because the seat to move chose an illegal card."""
    _settle(table, table.result)  # still zero, so this takes back what `dense` paid for the hand
    worst_total = table.target + MOON_POINTS if table.is_match else MOON_POINTS
    penalty = FORFEIT_REWARD * worst_total / MOON_POINTS
    table.rewards[table.turn] += penalty
    table.rewards[seat_after(table.turn, ACROSS)] += penalty * (table.reward == TEAM)
    table.ending, table.legal = FORFEITED, 0


@helper
def _settle(table: Table, points: NDArray) -> None:
    """Pay the difference between `points` and those already paid for in this hand."""
    everyone = 0
    for seat in range(SEATS):
        everyone += points[seat] - table.paid[seat]
    for seat in range(SEATS):
        own = points[seat] - table.paid[seat]
        if table.reward == TEAM:
            partner = seat_after(seat, ACROSS)
            pair = own + points[partner] - table.paid[partner]
            gain = (everyone - pair) / 2 - pair / 2
        else:
            gain = (0.0 if table.reward == POINTS else (everyone - own) / (SEATS - 1)) - own
        table.rewards[seat] += gain / MOON_POINTS
    for seat in range(SEATS):
        table.paid[seat] = points[seat]
