"""Drawing who plays a seat for an episode, from the seat's key."""

import numpy as np
from numpy.typing import NDArray

from hearts_env.engine.chance import derive, pick_fraction
from hearts_env.engine.jit import helper, kernel
from hearts_env.engine.state import Records

# One for each candidate. `up_to` adds up the chances so far, and reaches 1 with the last.
TICKET = np.dtype([("player", "i8"), ("up_to", "f8"), ("noise", "i8")])
_PLAYER_DRAW = -3  # moves draw with their own number, from 0


@helper
def draw_player(tickets: Records, key: int) -> int:
    chance, place = pick_fraction(derive(tickets[0].noise ^ key, _PLAYER_DRAW)), 0
    while tickets[place].up_to <= chance:
        place += 1
    return tickets[place].player


@kernel
def draw_players(tickets: Records, views: Records, players: NDArray) -> None:
    for row in range(len(views)):
        players[row] = draw_player(tickets, views[row].key)
