"""The collector with its learning seats numbered, for libraries that keep a row for each."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearts_env.common.errors import IllegalAction
from hearts_env.engine.cards import SEATS
from hearts_env.envs.collector import Collector, Transitions
from hearts_env.envs.seating import Opponents, seat_opponents
from hearts_env.envs.simulator.steps import Step


class Learners(Collector):
    mask_advice: str  # how a learner in this library is given the masks

    def __init__(
        self, n: int, seed: int | None, *, opponents: Opponents = None, **keywords: Any
    ) -> None:
        seated = seat_opponents(opponents)
        super().__init__(n, seed, opponents=seated, **keywords)
        self._seats = [seat for seat in range(SEATS) if seat not in seated]
        self.count = n * len(self._seats)

    def numbers(self, made: Transitions) -> NDArray[np.int64]:
        """Whose each transition is, from 0 to `count`: by table, then by seat."""
        return made.table * len(self._seats) + np.searchsorted(self._seats, made.seat)

    def step(self, actions: ArrayLike) -> tuple[Step, Transitions]:
        try:
            return super().step(actions)
        except IllegalAction as error:
            if error.__cause__ is not None:  # not the learner's card, but an opponent's
                raise
            raise IllegalAction(f"{error} {self.mask_advice}") from None
