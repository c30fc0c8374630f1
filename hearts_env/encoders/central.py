"""The whole table as one vector, for a central critic. No actor may be shown this."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.compiler.decorators import kernel
from hearts_env.compiler.intrinsics import overlay, unpack_bits
from hearts_env.compiler.memory import Rows
from hearts_env.encoders.layout import Part, record_of
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.scoring import MOON_POINTS
from hearts_env.engine.state import DIRECTIONS, PASSING

PARTS = (
    Part("hands", (SEATS, CARDS), "cards held, less those picked to pass"),
    Part("passed", (SEATS, CARDS), "cards picked to pass"),
    Part("played", (SEATS, CARDS), "cards played"),
    Part("trick", CARDS, "cards in the current trick"),
    Part("turn", SEATS, "one-hot, the seat to move; zeros at the end"),
    Part("direction", len(DIRECTIONS), "one-hot: hold, left, across, right"),
    Part("passing", 1, "whether the passes are still being picked"),
    Part("points", SEATS, "points taken in this hand / 26"),
    Part("has_trick", SEATS, "whether a seat has taken a trick"),
    Part("scores", SEATS, "match totals before this hand / target, no lower than -1"),
)
_LAYOUT = np.empty(0, record_of(PARTS, np.float32))
_SIZE = _LAYOUT.itemsize // np.dtype(np.float32).itemsize


def state_space() -> spaces.Box:
    return spaces.Box(-1.0, 1.0, (_SIZE,), np.float32)


def encode_states(tables: Rows) -> NDArray[np.float32]:
    states = np.zeros((len(tables), _SIZE), np.float32)
    _write_states(tables, _LAYOUT, states)
    return states


@kernel
def _write_states(tables: Rows, layout: Rows, states: NDArray) -> None:
    for row in range(len(tables)):
        table, out = tables[row], overlay(states[row], layout)
        unpack_bits(table.trick, out.trick)
        out.turn[table.turn] = table.legal != 0
        out.direction[table.direction] = 1
        out.passing = table.phase == PASSING
        for seat in range(SEATS):
            unpack_bits(table.hands[seat], out.hands[seat])
            unpack_bits(table.passed[seat], out.passed[seat])
            unpack_bits(table.played[seat], out.played[seat])
            out.points[seat] = table.points[seat] / MOON_POINTS
            out.has_trick[seat] = table.taken[seat] != 0
            out.scores[seat] = max(table.scores[seat] / table.target, -1.0)
