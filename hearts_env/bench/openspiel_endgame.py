"""An endgame for OpenSpiel's `nash_conv`: one chance node over states of its own native Hearts."""

from typing import Any

import pyspiel

from hearts_env.engine.cards import SEATS
from hearts_env.game.endgame import Endgame
from hearts_env.integrations.openspiel import to_openspiel


class EdgeState:
    """One of OpenSpiel's states, whose returns are each seat's edge and not its own points."""

    def __init__(self, state: Any) -> None:
        self.native = state

    def __getattr__(self, name: str) -> Any:
        return getattr(self.native, name)

    def child(self, action: int) -> "EdgeState":
        return EdgeState(self.native.child(action))

    def returns(self) -> list[float]:
        returns = self.native.returns()
        return [own - (sum(returns) - own) / (SEATS - 1) for own in returns]

    def player_return(self, seat: int) -> float:
        return self.returns()[seat]


class OpenSpielEndgame:
    """The game and its first state in one, with only the methods that `nash_conv` calls."""

    def __init__(self, endgame: Endgame) -> None:
        self._deals = [EdgeState(to_openspiel(game)) for game in endgame.games()]

    def num_players(self) -> int:
        return SEATS

    def new_initial_state(self) -> "OpenSpielEndgame":
        return self

    def current_player(self) -> int:
        return pyspiel.PlayerId.CHANCE

    def is_chance_node(self) -> bool:
        return True

    def is_simultaneous_node(self) -> bool:
        return False

    def is_terminal(self) -> bool:
        return False

    def history_str(self) -> str:
        return ""

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(number, 1 / len(self._deals)) for number in range(len(self._deals))]

    def child(self, number: int) -> EdgeState:
        return self._deals[number]
