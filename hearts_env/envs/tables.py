"""Thousands of games in one native call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from hearts_env.common.errors import whole_number
from hearts_env.compiler.memory import clone
from hearts_env.encoders.central import encode_states
from hearts_env.encoders.seats import seat_features
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import PASSING
from hearts_env.envs.settings import FixedKeywords, Kind, ReadOnly, Settings, takes_settings
from hearts_env.envs.simulator.simulator import EnvSimulator
from hearts_env.envs.simulator.steps import Step
from hearts_env.game.game import seed_episodes
from hearts_env.game.games import Games, games_at
from hearts_env.game.view import Views


class Tables(FixedKeywords):
    """`n` tables, each waiting for the caller's card. A finished table deals again at once.

    The caller plays every seat that `opponents` leaves. With `skip_forced`, a seat that has only
    one legal card plays it without being asked.
    """

    seed = ReadOnly("seed")  # the one that they were made with

    @takes_settings(Kind.TABLES)
    def __init__(self, n: int, seed: int | None = None, threads: int = 1, **keywords: Any) -> None:
        n = whole_number("The number of tables", n, 1)
        settings = Settings(threads=threads, **keywords)
        self.simulator = EnvSimulator(n, settings)  # internal, like the `packed` array of views
        self._keywords = settings.attributes(Kind.TABLES) | {"seed": seed}
        if seed is not None:
            seed_episodes(self.simulator.tables, seed)

    def __len__(self) -> int:
        return len(self.simulator.tables)

    @property
    def observation_space(self) -> spaces.Box:
        """The space of one row of `step.observation`."""
        return self.simulator.encoder.space

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Begin a new episode everywhere.

        `options` may give all a `deal` and a `direction`, or a `game` to play on from, or give
        `games`, one for each table.
        """
        seed = None if seed is None else whole_number("seed", seed, 0)
        return self.simulator.reset(seed, options, redeal=True)

    def step(self, actions: ArrayLike, *, out: Step | None = None) -> Step:
        """Play one card at each table, or raise `IllegalAction` and change none of them.

        The arrays returned are fresh, unless `out` gives an earlier step to overwrite.
        """
        simulator = self.simulator.dealt()
        return simulator.step(simulator.legal_cards(actions), redeal=True, out=out)

    def views(self) -> Views:
        """What the seat to move knows at each table."""
        return self.simulator.dealt().views()

    def games(self) -> Games:
        """A copy of each table's game. It holds all four hands, so no actor may be given it."""
        return games_at(clone(self.simulator.dealt().tables), self.rules)

    def state(self) -> NDArray[np.float32]:
        """Each table with all four hands, as the AEC env's `state()`. For critics only."""
        return encode_states(self.simulator.dealt().tables)

    def seat_features(self) -> NDArray[np.float32]:
        """(n, 4, 60): how the mover, left, across and right stand. For critics only."""
        return seat_features(self.simulator.dealt().tables)

    def bitboards(self) -> NDArray[np.int64]:
        """(n, 4): the mover's cards, then left's, across's and right's.

        For critics only. A card that has been picked to pass counts with its receiver.
        """
        tables = self.simulator.dealt().tables
        seats = (tables["turn"][:, None] + np.arange(SEATS)) % SEATS
        givers = (seats - tables["direction"][:, None]) % SEATS
        arriving = np.take_along_axis(tables["passed"], givers, axis=1)
        in_flight = (tables["phase"] == PASSING)[:, None]
        return np.take_along_axis(tables["hands"], seats, axis=1) | arriving * in_flight
