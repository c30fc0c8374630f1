"""Showing each finished hand to the policies that have `hand_over` or `episode_over`."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hearts_env.engine.moves import NEW_EPISODE, NEXT_HAND, WAIT
from hearts_env.engine.state import RUNNING
from hearts_env.policies.protocol import HAND_HOOK, has_hooks, tell

if TYPE_CHECKING:
    from hearts_env.envs.simulator.simulator import Simulator


def play_with_hooks(simulator: "Simulator", actions: NDArray[np.int64]) -> None:
    """`simulator.play_on`, with a stop after each hand, before the next is dealt over it."""
    tables = simulator.tables
    pausing = tables["pause_between_hands"].copy()
    tables["pause_between_hands"] = True
    try:
        while True:
            playing = (tables["legal"] != 0) | (actions == NEW_EPISODE) | (actions == NEXT_HAND)
            simulator.play_on(actions)
            if not (ended := playing & (tables["legal"] == 0)).any():
                return
            _show_hands(simulator, ended)
            actions = np.where(ended & (tables["ending"] == RUNNING) & ~pausing, NEXT_HAND, WAIT)
    finally:
        tables["pause_between_hands"] = pausing


def _show_hands(simulator: "Simulator", ended: NDArray[np.bool_]) -> None:
    tables = simulator.tables
    # A playout is an episode of one hand, even if it is of a position in a match.
    is_last = (tables["ending"] != RUNNING) | (simulator.episode == "hand")
    for place, member in simulator.lineup.players.items():
        if has_hooks(member.policy):
            rows, seats = np.nonzero(ended[:, None] & (tables["players"] == place))
            views = simulator.views_for(member.policy, rows, seats)
            tell(member.policy, HAND_HOOK, views)
            simulator.last_views += ((member.policy, views[is_last[rows]]),)
