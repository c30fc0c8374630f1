"""What the totals at the end of a hand mean for a seat, and whether they may end its match."""

import numpy as np
from numpy.typing import NDArray

from hearts_env.engine.cards import SEATS
from hearts_env.engine.scoring import MOON_POINTS
from hearts_env.game.view import View, Views

WORTH_OF_A_WIN = 100.0  # a percentage, so that early in a match one point is worth about 1


def edges(view: View, totals: NDArray[np.int32]) -> NDArray[np.float64]:
    """The other seats' mean score in this hand less the viewer's, from (..., 4) totals."""
    scores = totals - view.scores
    own = scores[..., view.seat]
    return (scores.sum(-1) - own) / (SEATS - 1) - own


def may_end_match(view: View) -> bool:
    hands_left = hands_left_at(view)
    may_reach_target = max(view.scores) + MOON_POINTS >= view.rules.target
    return hands_left is not None and (may_reach_target or hands_left == 0)


def hands_left_at(view: View) -> int | None:
    """How many `max_hands` allows after this one, or None outside a match."""
    record = Views.of(view).packed[0]
    earlier = int(record["hand_index"] - record["first_hand"])
    return view.rules.max_hands - earlier - 1 if record["is_match"] else None
