"""The central state is 697 floats that show the whole table, for a critic.

An environment's `state()` gives it, and no actor may be shown it. Its seats are absolute, with
North first. Its space is `state_space`, or `single_state_space` in the vector environment.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import clearer, unpack_bits
from hearts_env.encoders.kernels import CriticEncoder
from hearts_env.encoders.layout import Part, record_of, size_of
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.scoring import MOON_POINTS
from hearts_env.engine.state import DIRECTIONS, PASSING, Table

PARTS = (
    Part("hands", (SEATS, CARDS), "The seat holds these cards, less those picked to pass."),
    Part("passed", (SEATS, CARDS), "The seat picked these cards to pass."),
    Part("played", (SEATS, CARDS), "The seat has played these cards."),
    Part("trick", CARDS, "These cards are in the current trick."),
    Part("turn", SEATS, "This seat is to move. All are 0 at the end."),
    Part("direction", len(DIRECTIONS), "The pass is hold, left, across or right."),
    Part("passing", 1, "The cards to pass are still being picked."),
    Part("points", SEATS, "Each seat has its points in this hand / 26."),
    Part("has_trick", SEATS, "The seat has taken a trick."),
    Part(
        "scores",
        SEATS,
        "Each seat has its match total before this hand / the target, no lower than −1.",
    ),
)
_STATE = record_of(PARTS, np.float32)
_clear_one_hots = clearer(_STATE, "turn", "direction")


def state_space() -> spaces.Box:
    return spaces.Box(-1.0, 1.0, (size_of(PARTS),), np.float32)


@helper
def _write_state(table: Table, out: Any) -> None:
    unpack_bits(table.trick, out.trick)
    _clear_one_hots(out)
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


encode_states = CriticEncoder(_write_state, _STATE, np.float32, size_of(PARTS))
