"""The heuristic bots as policies."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.levels import LEVELS, choose_for_views, link_levels, new_bot
from hearts_env.compiler.memory import OwnsArrays
from hearts_env.engine.randomness import random_key
from hearts_env.game.view import View
from hearts_env.policies.protocol import BuiltIn, on_turn


class CompiledBot(OwnsArrays, BuiltIn):
    """A bot that tables can run inside their kernel."""

    def __init__(self, level: str, seed: int, version: int = 0) -> None:
        self.name = f"{level}-v{version}"
        self.packed = new_bot(LEVELS.index(level), random_key(seed, "bots"), version)

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        packed = on_turn(views).packed
        cards = np.empty(len(packed), np.int64)
        link_levels(self.packed)
        choose_for_views(packed, self.packed, cards)
        return cards
