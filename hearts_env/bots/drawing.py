"""Drawing who plays a seat for an episode, from the seat's key."""

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.memory import Rows
from hearts_env.engine.randomness import fold_in, pick_fraction

# One for each candidate. `cumulative` adds up the chances so far, and reaches 1 with the last.
SAMPLING_WEIGHT = np.dtype([("player", "i8"), ("cumulative", "f8"), ("rng_key", "i8")])
_PLAYER_DRAW = -3  # moves draw with their own number, from 0


@helper
def draw_player(sampling_weights: Rows, key: int) -> int:
    chance, place = pick_fraction(fold_in(sampling_weights[0].rng_key ^ key, _PLAYER_DRAW)), 0
    while sampling_weights[place].cumulative <= chance:
        place += 1
    return sampling_weights[place].player


@kernel
def draw_players(sampling_weights: Rows, views: Rows, players: NDArray) -> None:
    for row in range(len(views)):
        players[row] = draw_player(sampling_weights, views[row].key)
