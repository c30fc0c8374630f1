"""Each seat's chance of winning a match, from the totals between two hands.

A small network scores each seat against the other three, and the chances are the softmax of the
four scores. `tools/fit_winning.py` fits it to played matches.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import load_file

from hearts_env.engine.cards import SEATS
from hearts_env.engine.scoring import win_shares
from hearts_env.game.rules import Rules

WEIGHTS = load_file(Path(__file__).with_name("winning-v1.safetensors"))
PACE, SWING = 9.0, 12.0  # roughly what one hand adds to the highest total, and to a gap's spread
WIDEST_LEAD = 4.0  # in swings. Beyond it, a lead counts only in proportion.
_OTHERS = (np.arange(SEATS)[:, None] + np.arange(1, SEATS)) % SEATS


def features_of(totals: NDArray[Any], hands_left: ArrayLike, rules: Rules) -> NDArray[np.float64]:
    """(n, 4, features) for (n, 4) totals below the target. The first is the lead over the best."""
    others = np.sort(totals[:, _OTHERS], axis=-1)
    own, hands_left = totals[..., None], np.reshape(hands_left, (-1, 1, 1))
    room = rules.target - np.concatenate([own, others], axis=-1)
    hands_to_come = np.minimum(room.min(-1, keepdims=True) / PACE + 1, hands_left)
    leads = (others - own) / (SWING * np.sqrt(hands_to_come))
    parts = (
        leads[..., :1],
        leads.clip(-WIDEST_LEAD, WIDEST_LEAD),
        4 / (3 + room),  # these two say how near each seat is to ending the match
        1 / (1 + (room / (2 * SWING)) ** 2),
        *(np.broadcast_to(each, own.shape) for each in (1 / hands_to_come, 1 / hands_left)),
        np.full(own.shape, rules.jd_bonus),
    )
    return np.concatenate(parts, axis=-1)


def scores_of(features: Any, weights: Any) -> Any:
    """(n, 4), from NumPy's arrays or from PyTorch's."""
    hidden = (features[..., 1:] @ weights["hidden"] + weights["bias"]).clip(0, None)
    return hidden @ weights["output"] + features[..., 0] * weights["lead"]


def win_chances(totals: NDArray[np.int32], hands_left: int, rules: Rules) -> NDArray[np.float64]:
    """(n, 4) for (n, 4) totals, when `max_hands` allows `hands_left` more. Exact if it is over."""
    chances = win_shares(totals)
    if (going_on := (totals.max(1) < rules.target) & (hands_left > 0)).any():
        scores = scores_of(features_of(totals[going_on], hands_left, rules), WEIGHTS)
        odds = np.exp(scores - scores.max(1, keepdims=True))
        chances[going_on] = odds / odds.sum(1, keepdims=True)
    return chances
