"""`search` as a policy."""

import threading
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.levels import ADVANCED, link_levels, new_bot
from hearts_env.common.errors import whole_number
from hearts_env.common.machine import thread_pool
from hearts_env.compiler.memory import OwnsArrays, Rows
from hearts_env.engine.cards import CARDS
from hearts_env.engine.randomness import random_key
from hearts_env.game.view import View, Views, masks_of
from hearts_env.policies.protocol import BuiltIn, on_turn
from hearts_env.search.heuristic_kernel import RACE, run_race
from hearts_env.search.playouts import stand_ins

DEFAULT_WORLDS = 384  # about 5 ms for each decision


class Search(OwnsArrays, BuiltIn):
    """The policy `search`: a Monte Carlo search with `advanced-v0`, over even deals.

    To choose, it stops trying cards that are clearly behind, keeps to the bot's own card unless
    the evidence is good, and in a match also counts who wins it. So its choice need not have the
    value 0.

    Args:
        seed: The same view and seed always give the same card.
        worlds: The most deals that one decision may use.

    Examples:
        >>> from hearts_env import Game, make_policy
        >>> make_policy("search:worlds=8").values([Game(seed=0).view()]).shape
        (1, 52)
    """

    batch_size = 16

    def __init__(self, seed: int, worlds: int = DEFAULT_WORLDS) -> None:
        self.name = "search-v0" if worlds == DEFAULT_WORLDS else f"search-v0:worlds={worlds}"
        self._worlds = whole_number("worlds", worlds, 1)
        self._bot = new_bot(ADVANCED, random_key(seed, "search"))

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self.act_on_threads(Views.of(views), threads=1)

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        races = self._races(views, threads, measuring=False)
        return races["card"][np.arange(len(races)), races["leader"]]

    def values(self, views: Iterable[View]) -> NDArray[np.float64]:
        """Each legal card's mean edge in this hand, in points against the best card's.

        Every card is tried in all the worlds, so this takes longer than choosing one. A card that
        is also tried as the start of a moon, or of giving one up, is worth the better of the two.

        Args:
            views: One view or a batch, each with a card to choose.

        Returns:
            `(n, 52)`: at most 0 for a legal card, and otherwise NaN.
        """
        views = Views.of(views)
        values = np.full((len(views), CARDS), -np.inf)
        for row, race in zip(values, self._races(views, 1, measuring=True), strict=True):
            # Cards that play alike share one value, which is kept under the lowest of them.
            lowest = stand_ins(masks_of(race["distinct"]))
            options = slice(race["options"])
            np.maximum.at(row, lowest[race["card"][options]], race["gains"][options])
            row[:] = (row[lowest] - row.max()) / self._worlds
        return np.where(views.action_mask, values, np.nan)

    def _races(self, views: Views, threads: int, measuring: bool) -> Rows:
        packed, abandoned = on_turn(views).packed, threading.Event()
        races = np.zeros(len(packed), RACE)
        races["measuring"] = measuring
        link_levels(self._bot)

        def run(row: int) -> None:
            one, card = slice(row, row + 1), -1
            while card < 0 and not abandoned.is_set():
                card = run_race(packed[one], self._bot, self._worlds, races[one])

        each = map if threads == 1 else thread_pool(threads).map
        try:
            list(each(run, range(len(packed))))
        finally:
            abandoned.set()  # after Ctrl-C, other threads may still be searching
        return races
