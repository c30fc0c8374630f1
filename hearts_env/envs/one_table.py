"""What PettingZoo's environments and Gymnasium's single one share."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.encoders.central import encode_states, state_space
from hearts_env.engine.cards import CARDS
from hearts_env.envs.settings import FixedKeywords, Kind, Settings
from hearts_env.envs.simulator.single import SingleTable
from hearts_env.game.game import Game
from hearts_env.render import render_game


class OneTableEnv(FixedKeywords):
    _not_reset: type[Exception] = RuntimeError  # what is raised before the first reset

    def __init__(self, settings: Settings) -> None:
        self._table = SingleTable(settings)
        self._keywords = settings.attributes(Kind.ONE_TABLE)
        self._flat = settings.flat
        self.render_mode = settings.render_mode
        self.state_space = state_space()

    @property
    def game(self) -> Game:
        """A copy of the `Game` being played. It holds all four hands, so it is not for an actor."""
        return self._table.dealt(self._not_reset).game()

    def state(self) -> NDArray[np.float32]:
        """Encode the table with all four hands, for a critic only.

        Returns:
            The central state, of shape `(697,)`.
        """
        return encode_states(self._table.dealt(self._not_reset).tables)[0]

    def render(self) -> Any:
        return None if self.render_mode is None else render_game(self.game, self.render_mode)


def observation_space(encoded: spaces.Box, flat: bool) -> spaces.Space:
    encoded = copy.deepcopy(encoded)  # a space holds random state, so none is shared
    if flat:
        return encoded
    return spaces.Dict(observation=encoded, action_mask=spaces.Box(0, 1, (CARDS,), np.int8))
