"""`history` is 1,604 floats: all of `compact`, and then every play of the hand in order.

Nothing that the seat saw in this hand is lost.
"""

from typing import Any

import numpy as np

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import clearer
from hearts_env.encoders import compact
from hearts_env.encoders.layout import Part, record_of
from hearts_env.engine.cards import CARDS, RANKS, SEATS, SUITS, rank_of, seat_after, suit_of
from hearts_env.engine.state import SeatView

PARTS = (
    *compact.PARTS,
    Part(
        "plays",
        (CARDS, SEATS + SUITS + RANKS),
        "Each play in order has its seat, its suit and its rank, each one-hot. Plays still to "
        "come are 0.",
    ),
)
HISTORY = record_of(PARTS, np.float32)
_clear_plays = clearer(HISTORY, "plays", "plays")


@helper
def write_history(view: SeatView, out: Any) -> None:
    compact.write_compact(view, out)
    _clear_plays(out)
    for play in range(view.play_count):
        card = view.play_cards[play]
        out.plays[play, seat_after(view.play_seats[play], -view.seat)] = 1
        out.plays[play, SEATS + suit_of(card)] = 1
        out.plays[play, SEATS + SUITS + rank_of(card)] = 1
