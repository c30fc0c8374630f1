"""Thousands of games in one native call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from hearts_env.encoders import EncoderSpec
from hearts_env.encoders.central import encode_states
from hearts_env.encoders.seats import seat_features
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import PASSING
from hearts_env.envs.batch import Batch, Step
from hearts_env.envs.kernels import first_illegal
from hearts_env.envs.room import as_actions
from hearts_env.envs.seating import Opponents, seat_opponents
from hearts_env.errors import IllegalAction, checks_keywords, whole_number
from hearts_env.rules import Rules, RulesSpec
from hearts_env.view import Views


class Tables:
    """`n` tables, each waiting for the caller's card. A finished table deals again at once.

    The caller plays every seat that `opponents` leaves. With `skip_forced`, a seat that has only
    one legal card plays it without being asked.
    """

    @checks_keywords
    def __init__(
        self,
        n: int,
        seed: int | None = None,
        threads: int = 1,
        *,
        opponents: Opponents = None,
        rules: RulesSpec = "standard",
        episode: str = "hand",
        encoder: EncoderSpec = "compact",
        reward: str = "relative",
        dense: bool = False,
        skip_forced: bool = False,
    ) -> None:
        self._batch = Batch(
            whole_number("The number of tables", n, 1),
            seed,
            seat_opponents(opponents),
            encoder,
            rules=rules,
            episode=episode,
            reward=reward,
            dense=dense,
            threads=threads,
            skip_forced=skip_forced,
        )

    def __len__(self) -> int:
        return len(self._batch.finished)

    @property
    def rules(self) -> Rules:
        return self._batch.room.rules

    @property
    def observation_space(self) -> spaces.Box:
        """The space of one row of `step.observation`."""
        return self._batch.encoder.space

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Begin a new episode everywhere. `options` may give all a `deal` and a `direction`."""
        return self._batch.reset(seed, options)

    def step(self, actions: ArrayLike, *, out: Step | None = None) -> Step:
        """Play one card at each table, or raise `IllegalAction` and change none of them.

        The arrays returned are fresh, unless `out` gives an earlier step to overwrite.
        """
        room = self._started().room
        cards = as_actions(actions, len(self))
        if (row := first_illegal(room.tables, cards)) >= 0:
            raise IllegalAction(f"Table {row}: {room.objection(row, int(cards[row]))}")
        if out is not None:
            self._batch.check_buffers(out)
        return self._batch.step(cards, redeal=True, out=out)

    def views(self) -> Views:
        """What the seat to move knows at each table."""
        return self._started().room.views(np.arange(len(self)))

    def state(self) -> NDArray[np.float32]:
        """Each table with all four hands, as the AEC env's `state()`. For critics only."""
        return encode_states(self._started().room.tables)

    def seat_features(self) -> NDArray[np.float32]:
        """(n, 4, 60): how the mover, left, across and right stand. For critics only."""
        return seat_features(self._started().room.tables)

    def bitboards(self) -> NDArray[np.int64]:
        """(n, 4): the mover's cards, then left's, across's and right's.

        For critics only. A card that has been picked to pass counts with its receiver.
        """
        tables = self._started().room.tables
        seats = (tables["turn"][:, None] + np.arange(SEATS)) % SEATS
        givers = (seats - tables["direction"][:, None]) % SEATS
        arriving = np.take_along_axis(tables["passed"], givers, axis=1)
        in_flight = (tables["phase"] == PASSING)[:, None]
        return np.take_along_axis(tables["hands"], seats, axis=1) | arriving * in_flight

    def _started(self) -> Batch:
        if not self._batch.started:
            raise RuntimeError("The tables have not been dealt yet: call reset() first.")
        return self._batch
