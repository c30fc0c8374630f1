"""The stages of a hand, for which `advanced` may have different weights."""

from hearts_env.compiler.decorators import helper
from hearts_env.engine.cards import PENALTY_CARDS, QUEEN_OF_SPADES, SEATS
from hearts_env.engine.scoring import can_shoot
from hearts_env.engine.state import SeatView

NO_POINTS, RIVALS_MOON, OWN_MOON, NO_MOON = range(4)  # who alone may still shoot
QUEEN_OUT, QUEEN_HELD, QUEEN_PLAYED = range(3)
STAGES = (NO_MOON + 1, QUEEN_PLAYED + 1)


@helper
def moon_stage(view: SeatView) -> int:
    stage = NO_MOON
    for seat in range(SEATS):
        if can_shoot(view, seat):
            stage = OWN_MOON if seat == view.seat else RIVALS_MOON
    return stage if view.gone & ~view.trick & PENALTY_CARDS else NO_POINTS


@helper
def stage_of(view: SeatView) -> int:
    """A place in a table of shape `STAGES`, counted row by row."""
    held, played = view.hand & QUEEN_OF_SPADES != 0, view.gone & QUEEN_OF_SPADES != 0
    return STAGES[1] * moon_stage(view) + QUEEN_HELD * held + QUEEN_PLAYED * played
