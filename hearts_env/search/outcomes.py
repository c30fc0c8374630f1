"""What the totals at the end of a hand are worth to a seat, in points."""

import numpy as np
from numpy.typing import NDArray

from hearts_env.encoders.cards_v1 import USUAL_TARGET
from hearts_env.encoders.position import LAST_HAND, LUCK, PACE
from hearts_env.engine.cards import SEATS
from hearts_env.engine.scoring import MOON_POINTS, win_shares
from hearts_env.game.view import View, Views

WIN = 100.0  # in points, so that early in a match one point is worth about 1
POINTS_IN_A_MATCH = 0.2  # the weight of the edge, which guides a seat whose match is decided


def edges(view: View, totals: NDArray[np.int32]) -> NDArray[np.float64]:
    """The other seats' mean score in this hand less the viewer's, from (..., 4) totals."""
    scores = totals - view.scores
    own = scores[..., view.seat]
    return (scores.sum(-1) - own) / (SEATS - 1) - own


def may_end_match(view: View) -> bool:
    hands_left = hands_left_at(view)
    may_reach_target = max(view.scores) + MOON_POINTS >= view.rules.target
    return hands_left is not None and (may_reach_target or hands_left == 0)


def worths(view: View, totals: NDArray[np.int32]) -> NDArray[np.float64]:
    """The edge in a single hand. In a match it is mostly the chance of winning."""
    if (hands_left := hands_left_at(view)) is None:
        return edges(view, totals)
    to_go = view.rules.target - totals.max(-1, keepdims=True)
    hands_to_come = (to_go / (PACE * USUAL_TARGET)).clip(0, hands_left)
    luck = LUCK * USUAL_TARGET * np.sqrt(hands_to_come + LAST_HAND)
    odds = np.exp((totals.min(-1, keepdims=True) - totals) / luck)
    shares = win_shares(totals.reshape(-1, SEATS)).reshape(totals.shape)
    chances = np.where((to_go <= 0) | (hands_left == 0), shares, odds / odds.sum(-1, keepdims=True))
    return WIN * chances[..., view.seat] + POINTS_IN_A_MATCH * edges(view, totals)


def hands_left_at(view: View) -> int | None:
    """How many `max_hands` allows after this one, or None outside a match."""
    record = Views.of(view).packed[0]
    earlier = int(record["hand_index"] - record["first_hand"])
    return view.rules.max_hands - earlier - 1 if record["is_match"] else None
