"""What the environments have in common."""

import copy

import numpy as np
from gymnasium import spaces

from hearts_env.common.errors import one_of
from hearts_env.engine.cards import CARDS
from hearts_env.render import RENDER_MODES

RENDER_FPS = 2


def observation_space(encoded: spaces.Box, flat: bool) -> spaces.Space:
    encoded = copy.deepcopy(encoded)  # a space holds random state, so none is shared
    if flat:
        return encoded
    return spaces.Dict(observation=encoded, action_mask=spaces.Box(0, 1, (CARDS,), np.int8))


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render mode", mode, RENDER_MODES)
