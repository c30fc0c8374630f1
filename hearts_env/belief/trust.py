"""How far to trust each seat's clues, since a careless player's cards say nothing about its hand.

Each clue also has one learned entry, for how much likelier it makes the seat to be careless. A
seat's clues count by the chance that it is not. `tools/fit_trust.py` learns the entries.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.clues import FULL_TRUST, OTHERS, Clues, read_clues, weigh_for_seat, weight_of
from hearts_env.compiler.decorators import helper
from hearts_env.engine.state import SeatView

CARELESSNESS = np.load(Path(__file__).with_name("carelessness-v0.npy"))  # (ROWS,) int8


@helper
def weigh_by_trust(view: SeatView, table: NDArray, clues: Clues) -> None:
    """As `weigh_cards`, but it reads less into the plays of a seat that has played oddly."""
    read_clues(view, clues)
    for other in range(OTHERS):
        carelessness = 0
        for found in range(clues.found[other + 1]):
            carelessness += CARELESSNESS[clues.rows[other + 1, found]]
        weigh_for_seat(view, table, other, int(FULL_TRUST / (1 + weight_of(carelessness))), clues)
