"""Rough chances of winning a match, from the totals and the points taken in this hand."""

import math
from typing import Any, TypeAlias

import numpy as np

from hearts_baselines.features.position import Position
from hearts_env.engine.cards import SEATS
from hearts_env.engine.intrinsics import scratch
from hearts_env.engine.jit import helper

Standing: TypeAlias = Any  # one STANDING record

# All zero before anyone has scored, so a single hand is played like the first hand of a match.
STANDING = np.dtype(
    [
        ("chance", "f8", SEATS),  # of winning, less the even chance; from -0.5 to 1.5
        ("peril", "f8", SEATS),  # 0 if this hand cannot take the seat to the target, 1 if it has
        ("lead", "f8", SEATS),  # over the best other seat, from -1 to 1
    ]
)
scratch_standing = scratch(STANDING)

# In targets, as the observation's scores are. They suit a target of 100.
HAND = 0.26
PACE = 0.09  # how fast the highest total grows, a hand
LUCK = 0.066  # the logistic scale of what one hand does to the gap between two seats
LAST_HAND = 0.4  # how much of a hand is left to play, on average, once the target is reached


@helper
def weigh(p: Position, standing: Standing) -> None:
    chance, peril, lead = standing.chance, standing.peril, standing.lead
    if not (p.scores[0] or p.scores[1] or p.scores[2] or p.scores[3]):
        for seat in range(SEATS):
            chance[seat] = peril[seat] = lead[seat] = 0
        return
    totals = _total(p, 0), _total(p, 1), _total(p, 2), _total(p, 3)
    luck = LUCK * math.sqrt(max(1 - max(totals), 0) / PACE + LAST_HAND)
    for seat in range(SEATS):
        chance[seat] = math.exp((min(totals) - totals[seat]) / luck)
        peril[seat] = _clip(1 - (1 - totals[seat]) / HAND, 0)
        rival = min(totals[seat - 1], totals[seat - 2], totals[seat - 3])
        lead[seat] = _clip((rival - totals[seat]) / HAND, -1)
    everyone = chance[0] + chance[1] + chance[2] + chance[3]
    for seat in range(SEATS):
        chance[seat] = 2 * (chance[seat] / everyone - 1 / SEATS)


@helper
def _total(p: Position, seat: int) -> float:
    return p.scores[seat] + HAND * p.points[seat]


@helper
def _clip(value: float, least: float) -> float:
    return min(max(value, least), 1.0)
