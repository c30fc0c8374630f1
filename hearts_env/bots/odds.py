"""Chances for one suit, if each unseen card lies with any seat that may hold it, evenly.

`holders` other seats may hold the suit, and `behind` of those have yet to play to the trick.
"""

import itertools
from math import comb

import numpy as np

from hearts_env.engine.cards import RANKS, SEATS


def _exactly_empty(holders: int, behind: int, cards: int, empty: int) -> float:
    """The chance that exactly `empty` of the seats behind have none of `cards`."""
    others = behind - empty
    return comb(behind, empty) * sum(
        (-1) ** more * comb(others, more) * ((holders - empty - more) / holders) ** cards
        for more in range(others + 1)
    )


# [holders, behind, lower, higher]: a card takes the trick if everyone ducks who can.
TAKES = np.ones((SEATS, SEATS, RANKS + 1, RANKS + 1))
# [holders, behind, higher]: no seat behind holds any of `higher` cards.
NONE_BEHIND = np.ones((SEATS, SEATS, RANKS + 1))
# [holders, cards]: one given seat holds none of `cards`.
VOID = np.ones((SEATS, RANKS + 1))

_SIZES = np.arange(RANKS + 1)
for _holders in range(1, SEATS):
    VOID[_holders] = (1 - 1 / _holders) ** _SIZES
    for _behind in range(_holders + 1):
        NONE_BEHIND[_holders, _behind] = (1 - _behind / _holders) ** _SIZES
    for _behind, _lower in itertools.product(range(_holders + 1), range(RANKS + 1)):
        TAKES[_holders, _behind, _lower] = sum(
            _exactly_empty(_holders, _behind, _lower, _empty) * NONE_BEHIND[_holders, _empty]
            for _empty in range(_behind + 1)
        )

# [cards, rounds]: whoever holds the best of `cards` unseen still has it after ducking `rounds`.
OUTLASTS = np.array(
    [
        [
            sum(comb(n - 1, k) * 2 ** (n - 1 - k) for k in range(rounds, n)) / 3 ** (n - 1)
            for rounds in range(RANKS + 1)
        ]
        for n in range(RANKS + 1)
    ]
)

# [cards]: 1 / cards, and 0 for none.
PER_CARD = np.array([1 / n if n else 0.0 for n in range(RANKS + 1)])
