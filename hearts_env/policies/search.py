"""`search` as a policy."""

import threading
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.levels import ADVANCED, link_levels, new_bot
from hearts_env.bots.search import RACE, run_race
from hearts_env.engine.chance import stream
from hearts_env.engine.state import OwnsArrays
from hearts_env.errors import whole_number
from hearts_env.machine import thread_pool
from hearts_env.policies.protocol import BuiltIn, on_turn
from hearts_env.view import View, Views

DEFAULT_WORLDS = 384  # about 5 ms for each decision


class Search(OwnsArrays, BuiltIn):
    """Monte Carlo search over at most `worlds` sampled deals for each decision."""

    batch_size = 16

    def __init__(self, seed: int, worlds: int = DEFAULT_WORLDS) -> None:
        self.name = "search" if worlds == DEFAULT_WORLDS else f"search:worlds={worlds}"
        self._worlds = whole_number("worlds", worlds, 1)
        self._bot = new_bot(ADVANCED, stream(seed, "search"))

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self.act_on_threads(Views.of(views), threads=1)

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        packed, abandoned = on_turn(views).packed, threading.Event()
        link_levels(self._bot)

        def decide(row: int) -> int:
            race, card = np.zeros(1, RACE), -1
            while card < 0 and not abandoned.is_set():
                card = run_race(packed[row : row + 1], self._bot, self._worlds, race)
            return card

        each = map if threads == 1 else thread_pool(threads).map
        try:
            return np.fromiter(each(decide, range(len(packed))), np.int64)
        finally:
            abandoned.set()  # after Ctrl-C, other threads may still be searching
