"""What the environments have in common."""

import copy
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from hearts_env.encoders import BuiltInEncoder, EncoderSpec, make_encoder
from hearts_env.engine.cards import CARDS
from hearts_env.errors import IllegalAction, one_of
from hearts_env.game import Game
from hearts_env.render import RENDER_MODES
from hearts_env.rules import RulesSpec
from hearts_env.view import Views

RENDER_FPS = 2


def ready_encoder(encoder: EncoderSpec, rules: RulesSpec, episode: str) -> Any:
    """Look an encoder up, and try a user's own so that one that does not fit fails at once."""
    made = make_encoder(encoder)
    if not isinstance(made, BuiltInEncoder):
        made(Views.of([Game(rules, episode, seed=0).view()]))
    return made


def observation_space(encoded: spaces.Box, flat: bool) -> spaces.Space:
    encoded = copy.deepcopy(encoded)  # a space holds random state, so none is shared
    if flat:
        return encoded
    return spaces.Dict(observation=encoded, action_mask=spaces.Box(0, 1, (CARDS,), np.int8))


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render mode", mode, RENDER_MODES)


class Referee:
    """Answers an illegal card as `on_illegal` says: by raising, or by allowing a forfeit."""

    def __init__(self, on_illegal: str) -> None:
        self._raises = one_of("on_illegal", on_illegal, ("forfeit", "raise")) == "raise"
        self._warned = False

    def object(self, objection: str) -> None:
        if self._raises:
            raise IllegalAction(objection)
        if not self._warned:
            warnings.warn(
                f"{objection} The episode is forfeited; later forfeits will not be announced. "
                "Have the learner choose among the cards in observation['action_mask'] "
                "(with flat=True, info['action_mask']; for Stable-Baselines3, use MaskablePPO).",
                stacklevel=4,
            )
            self._warned = True
