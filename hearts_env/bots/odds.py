"""Chances for one suit, if each unseen card lies with any seat that may hold it, evenly.

`holders` other seats may hold the suit, and `behind` of those have yet to play to the trick. Deals
are counted in whole numbers, so that every machine has the same tables to the last bit.
"""

import itertools
from math import comb

import numpy as np

from hearts_env.engine.cards import RANKS, SEATS

_SIZES = range(RANKS + 1)


def _exactly_empty(holders: int, behind: int, cards: int, empty: int) -> int:
    """The ways to place `cards` so that exactly `empty` of the seats behind have none."""
    others = behind - empty
    return comb(behind, empty) * sum(
        (-1) ** more * comb(others, more) * (holders - empty - more) ** cards
        for more in range(others + 1)
    )


def _takes(holders: int, behind: int, lower: int) -> list[float]:
    ways = [_exactly_empty(holders, behind, lower, empty) for empty in range(behind + 1)]
    return [
        sum(count * (holders - empty) ** higher for empty, count in enumerate(ways))
        / holders ** (lower + higher)
        for higher in _SIZES
    ]


# [holders, behind, lower, higher]: a card takes the trick if everyone ducks who can.
TAKES = np.ones((SEATS, SEATS, RANKS + 1, RANKS + 1))
for _holders, _behind in itertools.product(range(1, SEATS), repeat=2):
    if _behind <= _holders:
        TAKES[_holders, _behind] = [_takes(_holders, _behind, lower) for lower in _SIZES]

# [holders, behind, higher]: no seat behind holds any of `higher` cards.
NONE_BEHIND = TAKES[:, :, 0].copy()
# [holders, cards]: one given seat holds none of `cards`.
VOID = NONE_BEHIND[:, 1].copy()

# [cards, rounds]: whoever holds the best of `cards` unseen still has it after ducking `rounds`.
OUTLASTS = np.array(
    [
        [
            sum(comb(n - 1, k) * 2 ** (n - 1 - k) for k in range(rounds, n)) / 3 ** max(n - 1, 0)
            for rounds in _SIZES
        ]
        for n in _SIZES
    ]
)

# [cards]: 1 / cards, and 0 for none.
PER_CARD = np.array([1 / n if n else 0.0 for n in _SIZES])

# [cards]: from 0 towards 1, since none against one matters far more than six against seven.
FEW = np.array([1 - 3**n / 5**n for n in _SIZES])
